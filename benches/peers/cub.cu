// What top-K and sorting are measured against on CUDA: CUB, and a plain read.
//
//   cub ROUTINE FILE LEN K COPIES CALLS SAMPLES
//
// ROUTINE is topk (of floats), sort (of unsigned words), pairs (of those with a word each) or read.
// FILE holds LEN words. Calls take turns on COPIES of them, so that none stays in the cache. It prints "checksum seconds latency".
// DeviceTopK needs CCCL 3.2: with an older toolkit, put -I and its headers in NVCC_PREPEND_FLAGS.

#include "timing.cuh"

#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <string>

// The least that any selection must do.
__global__ void read_all(const uint4 *packets, size_t count, uint32_t *sink) {
    uint32_t seen = 0;
#pragma unroll
    for (int turn = 0; turn < 4; ++turn) {
        const uint4 packet = packets[min((size_t(blockIdx.x) * 4 + turn) * blockDim.x + threadIdx.x, count - 1)];
        seen ^= packet.x ^ packet.y ^ packet.z ^ packet.w;
    }
    if (seen == 1) {
        *sink = seen;
    }
}

static uint32_t *allocate(size_t words) {
    uint32_t *memory;
    check(cudaMalloc(&memory, words * sizeof(uint32_t)));
    return memory;
}

int main(int count, char **arguments) {
    if (count != 8) {
        std::fprintf(stderr, "usage: cub ROUTINE FILE LEN K COPIES CALLS SAMPLES\n");
        return 2;
    }
    const std::string routine = arguments[1];
    const auto number = [&](int at) { return std::atoi(arguments[at]); };
    const int len = number(3), k = number(4), copies = number(5);
    uint32_t *const inputs = upload_copies<uint32_t>(arguments[2], len, copies);
    uint32_t *const values = allocate(k + 1), *const indices = allocate(k + 1), *const tags = allocate(k + 1);

    void *scratch = nullptr;
    size_t scratch_bytes = 0;
    int turn = 0;
    const auto call = [&] {
        const uint32_t *const input = inputs + size_t(len) * (turn++ % copies);
        if (routine == "topk") {
            namespace execution = cuda::execution;
            const auto terms = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
            check(cub::DeviceTopK::MaxPairs(scratch, scratch_bytes, (const float *)input, (float *)values,
                                            cuda::counting_iterator<uint32_t>(0), indices, len, k, terms));
        } else if (routine == "sort") {
            check(cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, input, values, len));
        } else if (routine == "pairs") {
            check(cub::DeviceRadixSort::SortPairs(scratch, scratch_bytes, input, values, tags, indices, len));
        } else {
            read_all<<<(len / 4 + 1023) / 1024, 256>>>((const uint4 *)input, len / 4, values);
            check(cudaGetLastError());
        }
    };
    // Without scratch, CUB only says how much it needs.
    call();
    check(cudaMalloc(&scratch, scratch_bytes + 1));
    call();
    std::vector<uint32_t> words(k);
    check(cudaMemcpy(words.data(), values, k * sizeof(uint32_t), cudaMemcpyDeviceToHost));
    unsigned long long checksum = 0;
    for (size_t rank = 0; rank < size_t(k); ++rank) {
        checksum += words[rank] * (routine == "topk" ? 1 : rank + 1);
    }
    const Timing timing = time_calls(call, number(6), number(7));
    std::printf("%llu %.9g %.9g\n", checksum, timing.seconds, timing.latency);
}
