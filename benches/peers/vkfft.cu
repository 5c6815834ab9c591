// A transform by VkFFT, whose header must be on nvcc's path.
//
//   vkfft FILE LEN COPIES CALLS SAMPLES
//
// FILE holds LEN complex floats, and is replaced by the result. Calls take turns on COPIES of the
// signal. It prints "LEN seconds latency".

#include "timing.cuh"

#define VKFFT_BACKEND 1
#include <vkFFT.h>

static void check(VkFFTResult status) {
    if (status != VKFFT_SUCCESS) {
        std::fprintf(stderr, "VkFFT failed with status %d\n", status);
        std::exit(1);
    }
}

int main(int count, char **arguments) {
    if (count != 6) {
        std::fprintf(stderr, "usage: vkfft FILE LEN COPIES CALLS SAMPLES\n");
        return 2;
    }
    const size_t len = std::atoi(arguments[2]), copies = std::atoi(arguments[3]);
    uint64_t bytes = len * sizeof(float2);
    float2 *const signals = upload_copies<float2>(arguments[1], len, copies);
    void *result, *input = signals;
    check(cudaMalloc(&result, bytes));

    CUdevice device = 0;
    VkFFTConfiguration plan = {};
    plan.FFTdim = 1;
    plan.size[0] = len;
    plan.device = &device;
    plan.makeForwardPlanOnly = plan.isInputFormatted = 1;
    plan.bufferSize = plan.inputBufferSize = &bytes;
    VkFFTApplication transform = {};
    check(initializeVkFFT(&transform, plan));

    size_t turn = 0;
    const auto call = [&] {
        input = signals + turn++ % copies * len;
        VkFFTLaunchParams buffers = {};
        buffers.inputBuffer = &input;
        buffers.buffer = &result;
        check(VkFFTAppend(&transform, -1, &buffers));
    };
    const Timing timing = time_calls(call, std::atoi(arguments[4]), std::atoi(arguments[5]));
    std::vector<char> host(bytes);
    check(cudaMemcpy(host.data(), result, bytes, cudaMemcpyDeviceToHost));
    std::ofstream(arguments[1], std::ios::binary).write(host.data(), bytes);
    std::printf("%zu %g %g\n", len, timing.seconds, timing.latency);
}
