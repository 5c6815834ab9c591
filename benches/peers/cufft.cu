// What transforms and convolutions are measured against on CUDA: cuFFT.
//
//   cufft ROUTINE FILE LEN COPIES CALLS SAMPLES
//
// ROUTINE is forward, or convolve: two transforms, and between them a product with the filter's
// spectrum. FILE holds LEN complex floats and then a filter of as many, and is replaced by the result.
// Calls take turns on COPIES of the signal. It prints "LEN seconds latency".

#include "timing.cuh"

#include <cufft.h>
#include <fstream>
#include <string>

static void check(cufftResult status) {
    if (status != CUFFT_SUCCESS) {
        std::fprintf(stderr, "cuFFT failed with status %d\n", status);
        std::exit(1);
    }
}

__global__ void multiply(float2 *bins, const float2 *spectrum, int len) {
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < len) {
        const float2 product = cuCmulf(bins[at], spectrum[at]);
        bins[at] = {product.x / len, product.y / len};
    }
}

int main(int count, char **arguments) {
    if (count != 7) {
        std::fprintf(stderr, "usage: cufft ROUTINE FILE LEN COPIES CALLS SAMPLES\n");
        return 2;
    }
    const bool convolves = std::string(arguments[1]) == "convolve";
    const int len = std::atoi(arguments[3]), copies = std::atoi(arguments[4]);
    const size_t bytes = len * sizeof(float2);
    float2 *const signals = upload_copies<float2>(arguments[2], len, copies);
    // The signal's half of this copy takes the results.
    float2 *const result = upload_copies<float2>(arguments[2], 2 * len, 1), *const spectrum = result + len;
    cufftHandle plan;
    check(cufftPlan1d(&plan, len, CUFFT_C2C, 1));
    check(cufftExecC2C(plan, spectrum, spectrum, CUFFT_FORWARD));

    size_t turn = 0;
    const auto call = [&] {
        check(cufftExecC2C(plan, signals + turn++ % copies * len, result, CUFFT_FORWARD));
        if (convolves) {
            multiply<<<(len + 255) / 256, 256>>>(result, spectrum, len);
            check(cufftExecC2C(plan, result, result, CUFFT_INVERSE));
        }
    };
    const Timing timing = time_calls(call, std::atoi(arguments[5]), std::atoi(arguments[6]));
    std::vector<float2> host(len);
    check(cudaMemcpy(host.data(), result, bytes, cudaMemcpyDeviceToHost));
    std::ofstream(arguments[2], std::ios::binary).write((char *)host.data(), bytes);
    std::printf("%d %g %g\n", len, timing.seconds, timing.latency);
}
