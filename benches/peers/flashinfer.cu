// The top K of rows of floats by FlashInfer, whose headers must be on nvcc's path.
//
//   flashinfer ROWS SORTED FILE LEN K COPIES CALLS SAMPLES
//
// FILE holds ROWS rows of LEN floats. Calls take turns on COPIES of them. Any of equal values may be
// chosen. It prints "checksum seconds latency".

#include "timing.cuh"

#include <cstdint>
#include <flashinfer/sampling.cuh>
#include <numeric>

// What its own Python package gives the blocks that share a row.
constexpr size_t STATE_BYTES = 1 << 20;

int main(int count, char **arguments) {
    if (count != 9) {
        std::fprintf(stderr, "usage: flashinfer ROWS SORTED FILE LEN K COPIES CALLS SAMPLES\n");
        return 2;
    }
    const auto number = [&](int at) { return size_t(std::atoi(arguments[at])); };
    const size_t rows = number(1), len = number(4), k = number(5), copies = number(6);
    const bool is_sorted = number(2);
    float *const inputs = upload_copies<float>(arguments[3], rows * len, copies), *values;
    int32_t *indices;
    flashinfer::sampling::RadixRowState *states;
    check(cudaMalloc(&values, rows * k * sizeof(float)));
    check(cudaMalloc(&indices, rows * k * sizeof(int32_t)));
    check(cudaMalloc(&states, STATE_BYTES));
    check(cudaMemset(states, 0, STATE_BYTES));

    size_t turn = 0;
    const auto call = [&] {
        float *const input = inputs + turn++ % copies * rows * len;
        check(flashinfer::sampling::TopKDispatch(input, indices, values, rows, k, len, states, is_sorted));
    };
    const Timing timing = time_calls(call, number(7), number(8));
    std::vector<uint32_t> words(rows * k);
    check(cudaMemcpy(words.data(), values, rows * k * sizeof(float), cudaMemcpyDeviceToHost));
    std::printf("%llu %.9g %.9g\n", std::accumulate(words.begin(), words.end(), 0ull), timing.seconds, timing.latency);
}
