// A GPU module as another version of Traygrid might have left it.
extern "C" void* traygrid_gpu_driver_0() { return nullptr; }
