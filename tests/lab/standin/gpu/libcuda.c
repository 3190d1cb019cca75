/* Stand-in for libcuda.so.1. cuda.py decides what cuInit gives. */
#include <stdlib.h>

static const int codes[] = {0, 100, 802, 803};
static const char *names[] = {
    "CUDA_SUCCESS", "CUDA_ERROR_NO_DEVICE", "CUDA_ERROR_SYSTEM_NOT_READY", "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"};

int cuInit(unsigned flags) {
    int status = system("/usr/bin/python3 /opt/lab/code/standin/launch.py gpu.cuda");
    return codes[WEXITSTATUS(status) % 4];
}

int cuGetErrorName(int code, const char **name) {
    for (int i = 0; i < 4; i++)
        if (codes[i] == code)
            *name = names[i];
    return 0;
}
