// Debian's libarchive calls this, which glibc has only since 2.36. The portable build links it in.
#include <stdlib.h>
#include <sys/random.h>

void arc4random_buf(void* buffer, size_t size) {
  for (char* byte = buffer; size > 0; ++byte, --size) {
    if (getrandom(byte, 1, 0) != 1) abort();
  }
}
