// CUDA's queues of work, and points in them. Their context must be current whenever they are used or
// destroyed.
#pragma once

#include <chrono>

#include "kernels/devices/cuda/api.hpp"

namespace traygrid::cuda {

// It runs beside the default stream.
class Stream {
 public:
  Stream() { CUDA_CALL(cuStreamCreate, &handle_, CU_STREAM_NON_BLOCKING); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { CUDA_TRY(cuStreamDestroy, handle_); }

  CUstream get() const { return handle_; }
  void finish() const { CUDA_CALL(cuStreamSynchronize, handle_); }

 private:
  CUstream handle_ = nullptr;
};

// Without a stream, its functions mean the default one.
class Event {
 public:
  explicit Event(unsigned flags) { CUDA_CALL(cuEventCreate, &handle_, flags); }
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { CUDA_TRY(cuEventDestroy, handle_); }

  void record(CUstream stream = nullptr) const { CUDA_CALL(cuEventRecord, handle_, stream); }
  // What the stream is given from now on waits for the point that was last recorded, if any was.
  void hold_back(CUstream stream = nullptr) const { CUDA_CALL(cuStreamWaitEvent, stream, handle_, 0); }

  std::chrono::duration<double> since(const Event& earlier) const {
    float milliseconds = 0;
    CUDA_CALL(cuEventSynchronize, handle_);
    CUDA_CALL(cuEventElapsedTime, &milliseconds, earlier.handle_, handle_);
    return std::chrono::duration<float, std::milli>(milliseconds);
  }

 private:
  CUevent handle_ = nullptr;
};

}  // namespace traygrid::cuda
