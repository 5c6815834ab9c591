// A five-point heat stencil with a fixed border, as a graph with a kernel for each step.
//
//   stencil FILE SIDE STEPS CALLS SAMPLES      FILE holds the field; SIDE is a multiple of 4, and STEPS is even

#include "graph.cuh"

constexpr float RATE = 0.2f;

__device__ float heated(float here, float left, float right, float up, float down) {
    return here + RATE * (left + right + up + down - 4.0f * here);
}

// A thread takes a column of ROWS cells.
template <int ROWS> __global__ void by_cells(int side, const float *__restrict__ old, float *__restrict__ fresh) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (x == 0 || x + 1 >= side || top >= side) {
        return;
    }
    float column[ROWS + 2], left[ROWS], right[ROWS];
    for (int row = 0; row < ROWS + 2; ++row) {
        column[row] = old[min(max(top + row - 1, 0), side - 1) * side + x];
    }
    for (int row = 0; row < ROWS; ++row) {
        left[row] = old[(top + row) * side + x - 1];
        right[row] = old[(top + row) * side + x + 1];
    }
    for (int row = 0; row < ROWS; ++row) {
        if (top + row > 0 && top + row + 1 < side) {
            fresh[(top + row) * side + x] = heated(column[row + 1], left[row], right[row], column[row], column[row + 2]);
        }
    }
}

// The same with four cells of each row in a vector.
template <int ROWS> __global__ void by_vectors(int side, const float *__restrict__ old, float *__restrict__ fresh) {
    const int x = 4 * (blockIdx.x * blockDim.x + threadIdx.x), top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (x >= side || top >= side) {
        return;
    }
    float4 column[ROWS + 2];
    float left[ROWS], right[ROWS];
    for (int row = 0; row < ROWS + 2; ++row) {
        column[row] = *reinterpret_cast<const float4 *>(old + min(max(top + row - 1, 0), side - 1) * side + x);
    }
    for (int row = 0; row < ROWS; ++row) {
        left[row] = old[(top + row) * side + max(x - 1, 0)];
        right[row] = old[(top + row) * side + min(x + 4, side - 1)];
    }
    for (int row = 0; row < ROWS; ++row) {
        const float4 up = column[row], here = column[row + 1], down = column[row + 2];
        const float4 next = {
            x == 0 ? here.x : heated(here.x, left[row], here.y, up.x, down.x),
            heated(here.y, here.x, here.z, up.y, down.y),
            heated(here.z, here.y, here.w, up.z, down.z),
            x + 4 == side ? here.w : heated(here.w, here.z, right[row], up.w, down.w),
        };
        if (top + row > 0 && top + row + 1 < side) {
            *reinterpret_cast<float4 *>(fresh + (top + row) * side + x) = next;
        }
    }
}

int main(int count, char **words) {
    if (count != 6) {
        std::fprintf(stderr, "usage: stencil FILE SIDE STEPS CALLS SAMPLES\n");
        return 2;
    }
    const int side = std::atoi(words[2]), steps = std::atoi(words[3]);
    const size_t cells = size_t(side) * side;
    std::ifstream file(words[1], std::ios::binary);
    const float *start = read_to_device<float>(file, cells);
    float *halves[] = {allocate<float>(cells), allocate<float>(cells)};

    std::vector<Variant> variants;
    const auto add = [&](auto kernel, int across, int down) {
        for (const dim3 lanes : {dim3(32, 4), dim3(32, 8), dim3(64, 4), dim3(64, 8)}) {
            const dim3 blocks((side / across + lanes.x - 1) / lanes.x, (side / down + lanes.y - 1) / lanes.y);
            const auto size = [](int x, int y) { return std::to_string(x) + "x" + std::to_string(y); };
            variants.push_back({size(across, down) + "/" + size(lanes.x, lanes.y), [=](cudaStream_t stream) {
                for (int step = 0; step < steps; ++step) {
                    kernel<<<blocks, lanes, 0, stream>>>(side, halves[step % 2], halves[1 - step % 2]);
                }
            }});
        }
    };
    add(by_cells<1>, 1, 1);
    add(by_cells<4>, 1, 4);
    add(by_vectors<1>, 4, 1);
    add(by_vectors<2>, 4, 2);
    add(by_vectors<4>, 4, 4);
    const auto reset = [&] {
        for (float *half : halves) {
            check(cudaMemcpy(half, start, cells * sizeof(float), cudaMemcpyDeviceToDevice));
        }
    };
    report_fastest(variants, reset, halves[0], cells, words[1], std::atoi(words[4]), std::atoi(words[5]));
}
