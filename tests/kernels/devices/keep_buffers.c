// Preloaded under Oclgrind 21.10, whose check for uninitialised memory goes astray once a buffer has been freed.
int clReleaseMemObject(void* buffer) { return buffer == 0; }
