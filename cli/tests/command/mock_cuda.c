// Stands in for libcuda and libnvrtc: two cards that can be listed and not used.
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, DEVICE_UNAVAILABLE = 46, CAPABILITY_MAJOR = 75 };

static int give(int *result, int value) {
    *result = value;
    return SUCCESS;
}

static int setting(const char *name, int usual) { return getenv(name) ? atoi(getenv(name)) : usual; }

int cuInit(unsigned flags) { return SUCCESS; }
int cuDriverGetVersion(int *version) { return give(version, setting("MOCK_DRIVER", 13000)); }
int cuDeviceGetCount(int *count) { return give(count, 2); }
int cuDeviceGet(int *device, int ordinal) { return give(device, ordinal); }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    int capability = setting("MOCK_CAPABILITY", 90);
    return give(value, attribute == CAPABILITY_MAJOR ? capability / 10 : capability % 10);
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    fprintf(stderr, "[context on %d]\n", device);
    return DEVICE_UNAVAILABLE;
}

int cuGetErrorString(int error, const char **text) {
    *text = "a mock";
    return SUCCESS;
}

int nvrtcVersion(int *major, int *minor) { return give(major, 13) | give(minor, 2); }
int nvrtcGetNumSupportedArchs(int *count) { return give(count, 2); }
int nvrtcGetSupportedArchs(int *targets) { return give(targets, 61) | give(targets + 1, 90); }
