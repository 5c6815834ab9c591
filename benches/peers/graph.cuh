// Replays plain kernels as a CUDA graph, and times the fastest of several variants.

#pragma once

#include "timing.cuh"

#include <functional>
#include <string>

struct Variant {
    std::string name;
    // Enqueues a whole run.
    std::function<void(cudaStream_t)> enqueue;
};

template <typename T> static T *allocate(size_t len) {
    T *memory;
    check(cudaMalloc(&memory, len * sizeof(T)));
    return memory;
}

template <typename T> static T *read_to_device(std::ifstream &file, size_t len) {
    std::vector<T> host(len);
    file.read(reinterpret_cast<char *>(host.data()), len * sizeof(T));
    T *memory = allocate<T>(len);
    check(cudaMemcpy(memory, host.data(), len * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

// Prints "variant seconds latency". Then it runs that variant once more after `reset`, and writes `result` to `path`.
static void report_fastest(const std::vector<Variant> &variants, const std::function<void()> &reset, const float *result,
                           size_t len, const char *path, int calls, int samples) {
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    cudaGraphExec_t best = nullptr;
    std::string best_name;
    double best_seconds = 1e30;
    for (const Variant &variant : variants) {
        cudaGraph_t graph;
        cudaGraphExec_t replay;
        check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        variant.enqueue(stream);
        check(cudaStreamEndCapture(stream, &graph));
        check(cudaGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
        reset();
        const double seconds = median_seconds([&] { check(cudaGraphLaunch(replay, stream)); }, 2, 5);
        if (seconds < best_seconds) {
            best = replay;
            best_name = variant.name;
            best_seconds = seconds;
        }
    }
    const auto call = [&] { check(cudaGraphLaunch(best, stream)); };
    const Timing timing = time_calls(call, calls, samples);
    std::printf("%s %.9g %.9g\n", best_name.c_str(), timing.seconds, timing.latency);

    reset();
    call();
    std::vector<float> host(len);
    check(cudaMemcpy(host.data(), result, len * sizeof(float), cudaMemcpyDeviceToHost));
    std::ofstream(path, std::ios::binary).write(reinterpret_cast<char *>(host.data()), len * sizeof(float));
}
