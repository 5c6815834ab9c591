// What gridstep is measured against on CUDA: a launch, and cooperative groups' grid.sync().
//
//   peers launch BLOCKS LANES CALLS SAMPLES
//   peers step BLOCKS LANES STEPS CALLS SAMPLES
//   peers knapsack FILE CALLS SAMPLES      FILE holds "n capacity", then "profit weight" lines
//
// Each prints "result seconds latency", timed as the scoreboard times gridstep.

#include "timing.cuh"

#include <cooperative_groups.h>
#include <fstream>
#include <string>

namespace cg = cooperative_groups;

__global__ void mark(unsigned *done) {
    if (blockIdx.x + threadIdx.x == 0) {
        *done = 1;
    }
}

__global__ void empty_steps(unsigned steps, unsigned *done) {
    cg::grid_group grid = cg::this_grid();
    for (unsigned step = 0; step < steps; ++step) {
        grid.sync();
    }
    if (grid.thread_rank() == 0) {
        *done = steps;
    }
}

// The textbook form: two rows in device memory, and a sync after each item. It finds the value only.
__global__ void knapsack(const uint2 *items, unsigned count, unsigned cells, unsigned *before, unsigned *after) {
    cg::grid_group grid = cg::this_grid();
    const unsigned first = grid.thread_rank(), stride = grid.size();
    for (unsigned cell = first; cell < cells; cell += stride) {
        before[cell] = 0;
    }
    for (unsigned index = 0; index < count; ++index) {
        const uint2 item = items[index];
        grid.sync();
        for (unsigned cell = first; cell < cells; cell += stride) {
            after[cell] = max(before[cell], cell >= item.y ? before[cell - item.y] + item.x : 0);
        }
        unsigned *const done = after;
        after = before;
        before = done;
    }
}

template <typename Call> static void report(Call call, int calls, int samples, const unsigned *result) {
    const Timing timing = time_calls(call, calls, samples);
    unsigned value = 0;
    check(cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost));
    std::printf("%u %.9g %.9g\n", value, timing.seconds, timing.latency);
}

static void time_launch(unsigned blocks, unsigned lanes, int calls, int samples) {
    unsigned *done;
    check(cudaMalloc(&done, sizeof *done));
    report([&] { mark<<<blocks, lanes>>>(done); }, calls, samples, done);
}

static void time_steps(unsigned blocks, unsigned lanes, unsigned steps, int calls, int samples) {
    unsigned *done;
    check(cudaMalloc(&done, sizeof *done));
    void *arguments[] = {&steps, &done};
    const auto call = [&] { check(cudaLaunchCooperativeKernel((void *)empty_steps, blocks, lanes, arguments)); };
    report(call, calls, samples, done);
}

static void time_knapsack(const char *path, int calls, int samples) {
    std::ifstream file(path);
    unsigned count = 0, capacity = 0;
    file >> count >> capacity;
    std::vector<uint2> host_items(count);
    for (uint2 &item : host_items) {
        file >> item.x >> item.y;
    }
    if (!file) {
        std::fprintf(stderr, "cannot read %s\n", path);
        std::exit(1);
    }

    unsigned cells = capacity + 1;
    uint2 *items;
    unsigned *rows[2];
    check(cudaMalloc(&items, count * sizeof *items));
    check(cudaMemcpy(items, host_items.data(), count * sizeof *items, cudaMemcpyHostToDevice));
    for (unsigned *&row : rows) {
        check(cudaMalloc(&row, cells * sizeof *row));
    }
    void *arguments[] = {&items, &count, &cells, &rows[0], &rows[1]};
    const auto launcher = [&](dim3 blocks, dim3 lanes) {
        return [=, &arguments] { check(cudaLaunchCooperativeKernel((void *)knapsack, blocks, lanes, arguments)); };
    };

    // The peer gets the best of the launch shapes that fit.
    int multiprocessors = 0, best_blocks = 0, best_lanes = 0;
    double best_seconds = 1e30;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    for (int lanes : {256, 512, 1024}) {
        int most = 0;
        check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most, knapsack, lanes, 0));
        for (int each = 1; each <= std::min(most, 2); ++each) {
            const double seconds = median_seconds(launcher(each * multiprocessors, lanes), 1, 3);
            if (seconds < best_seconds) {
                best_seconds = seconds;
                best_blocks = each * multiprocessors;
                best_lanes = lanes;
            }
        }
    }
    report(launcher(best_blocks, best_lanes), calls, samples, rows[count % 2] + capacity);
}

int main(int count, char **words) {
    const std::string mode = count > 1 ? words[1] : "";
    const auto number = [&](int at) { return std::atoi(words[at]); };
    if (mode == "launch" && count == 6) {
        time_launch(number(2), number(3), number(4), number(5));
    } else if (mode == "step" && count == 7) {
        time_steps(number(2), number(3), number(4), number(5), number(6));
    } else if (mode == "knapsack" && count == 5) {
        time_knapsack(words[2], number(3), number(4));
    } else {
        std::fprintf(stderr, "usage: peers (launch BLOCKS LANES | step BLOCKS LANES STEPS | knapsack FILE) CALLS SAMPLES\n");
        return 2;
    }
}
