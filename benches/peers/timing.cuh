// Times a peer as the scoreboard times gridstep.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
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

template <typename Call> static Timing time_calls(Call call, int calls, int samples) {
    for (double warmed = 0; warmed < 1;) {
        warmed += median_seconds(call, 1, 1);
    }
    return {median_seconds(call, calls, samples), median_seconds(call, 1, samples)};
}
