# A trial has a half in the runners, and one in the agent, which lists trial.cpp among its own sources.
traygrid_library(traygrid_trial_system system_linux.cpp system_windows.cpp)
target_link_libraries(traygrid_trial_system PUBLIC traygrid_sandbox PRIVATE $<$<PLATFORM_ID:Windows>:ws2_32>)

traygrid_library(traygrid_trial_inside inside.cpp inside_linux.cpp inside_windows.cpp)
target_link_libraries(traygrid_trial_inside PUBLIC traygrid_trial_system)

traygrid_library(traygrid_doctor doctor.cpp idleness.cpp link.cpp paths.cpp promises.cpp report.cpp)
target_link_libraries(traygrid_doctor PUBLIC traygrid_agent PRIVATE traygrid_trial_system)
