// Times a peer as the scoreboard times gridstep.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

// So many copies, one after another on the device, of the first `len` elements of a file.
template <typename T> static T *upload_copies(const char *path, size_t len, size_t copies) {
    std::vector<T> host(len);
    if (!std::ifstream(path, std::ios::binary).read((char *)host.data(), len * sizeof(T))) {
        std::fprintf(stderr, "cannot read %s\n", path);
        std::exit(1);
    }
    T *all;
    check(cudaMalloc(&all, copies * len * sizeof(T)));
    for (size_t copy = 0; copy < copies; ++copy) {
        check(cudaMemcpy(all + copy * len, host.data(), len * sizeof(T), cudaMemcpyHostToDevice));
    }
    return all;
}

// The median time of a call, when `calls` of them are enqueued before one wait.
template <typename Call> static double median_seconds(Call call, int calls, int samples) {
    std::vector<double> times;
    for (int sample = 0; sample < samples; ++sample) {
        const auto start = std::chrono::steady_clock::now();
        for (int done = 0; done < calls; ++done) {
            call();
        }
        check(cudaDeviceSynchronize());
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        times.push_back(elapsed.count() / calls);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

struct Timing {
    double seconds, latency;
};

// Repeats the calls for REPEAT_SECONDS while the scoreboard reads the device's power, and notes when.
template <typename Call> static double repeat(Call call, int calls) {
    const auto now = [] { return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count(); };
    const char *const asked = std::getenv("REPEAT_SECONDS");
    const double start = now();
    long done = 0;
    for (; asked && now() - start < std::atof(asked); done += calls) {
        median_seconds(call, calls, 1);
    }
    std::ofstream("repeated") << std::fixed << start << ' ' << now() - start << ' ' << done;
    return now() - start;
}

template <typename Call> static Timing time_calls(Call call, int calls, int samples) {
    // The first call may load a library. The repeated ones warm the device too.
    median_seconds(call, 1, 1);
    for (double warmed = repeat(call, calls); warmed < 1;) {
        warmed += median_seconds(call, 1, 1);
    }
    return {median_seconds(call, calls, samples), median_seconds(call, 1, samples)};
}
