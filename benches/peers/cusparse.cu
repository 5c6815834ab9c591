// What the tridiagonal solvers are measured against on CUDA: cuSPARSE, and a plain copy.
//
//   cusparse ROUTINE BYTES FILE ROWS SYSTEMS COPIES CALLS SAMPLES
//
// ROUTINE is strided, interleaved, pivoting or copy, and BYTES is 4 or 8. FILE holds the arrays
// lower, diag, upper and rhs. Calls take turns on COPIES of them, so that none stays in the cache.
// It prints "backward_error seconds latency".

#include "timing.cuh"

#include <cmath>
#include <cusparse.h>
#include <fstream>
#include <string>

static void check(cusparseStatus_t status) {
    if (status != CUSPARSE_STATUS_SUCCESS) {
        std::fprintf(stderr, "%s\n", cusparseGetErrorString(status));
        std::exit(1);
    }
}

template <typename T> struct Routines;
template <> struct Routines<float> {
    static constexpr auto strided = cusparseSgtsv2StridedBatch;
    static constexpr auto strided_bytes = cusparseSgtsv2StridedBatch_bufferSizeExt;
    static constexpr auto interleaved = cusparseSgtsvInterleavedBatch;
    static constexpr auto interleaved_bytes = cusparseSgtsvInterleavedBatch_bufferSizeExt;
    static constexpr auto pivoting = cusparseSgtsv2;
    static constexpr auto pivoting_bytes = cusparseSgtsv2_bufferSizeExt;
};
template <> struct Routines<double> {
    static constexpr auto strided = cusparseDgtsv2StridedBatch;
    static constexpr auto strided_bytes = cusparseDgtsv2StridedBatch_bufferSizeExt;
    static constexpr auto interleaved = cusparseDgtsvInterleavedBatch;
    static constexpr auto interleaved_bytes = cusparseDgtsvInterleavedBatch_bufferSizeExt;
    static constexpr auto pivoting = cusparseDgtsv2;
    static constexpr auto pivoting_bytes = cusparseDgtsv2_bufferSizeExt;
};

// The least traffic of any solver: four words in and one out, sixteen bytes at a time.
__global__ void copy_five(const uint4 *a, const uint4 *b, const uint4 *c, const uint4 *d, uint4 *x, size_t count) {
    const size_t at = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (at < count) {
        const uint4 p = a[at], q = b[at], r = c[at], s = d[at];
        x[at] = {p.x ^ q.x ^ r.x ^ s.x, p.y ^ q.y ^ r.y ^ s.y, p.z ^ q.z ^ r.z ^ s.z, p.w ^ q.w ^ r.w ^ s.w};
    }
}

template <typename T> struct Systems {
    size_t rows, count, row_stride, system_stride;
    std::vector<T> words;

    size_t len() const { return rows * count; }

    T &at(int array, size_t system, size_t row) {
        return words[array * len() + system * system_stride + row * row_stride];
    }

    double backward_error(const std::vector<T> &x) {
        double residual = 0, matrix = 0, largest = 0, rhs = 0;
        for (size_t place = 0; place < len(); ++place) {
            const double lower = words[place], diag = words[len() + place], upper = words[2 * len() + place];
            const double given = words[3 * len() + place];
            const double before = lower == 0 ? 0 : x[place - row_stride], after = upper == 0 ? 0 : x[place + row_stride];
            if (!std::isfinite(x[place])) {
                return INFINITY;
            }
            residual = std::max(residual, std::abs(lower * before + diag * x[place] + upper * after - given));
            matrix = std::max(matrix, std::abs(lower) + std::abs(diag) + std::abs(upper));
            largest = std::max<double>(largest, std::abs(x[place]));
            rhs = std::max(rhs, std::abs(given));
        }
        return residual / (matrix * largest + rhs);
    }
};

template <typename T>
static void run(const std::string &routine, const char *path, int rows, int count, int copies, int calls, int samples) {
    using R = Routines<T>;
    const bool is_interleaved = routine == "interleaved";
    Systems<T> host{size_t(rows), size_t(count), size_t(is_interleaved ? count : 1), size_t(is_interleaved ? 1 : rows)};
    const size_t len = host.len(), bytes = len * sizeof(T);
    host.words.resize(4 * len);
    if (!std::ifstream(path, std::ios::binary).read((char *)host.words.data(), 4 * bytes)) {
        std::fprintf(stderr, "cannot read %s\n", path);
        std::exit(1);
    }
    // cuSPARSE wants zeros outside the matrix.
    for (int system = 0; system < count; ++system) {
        host.at(0, system, 0) = host.at(2, system, rows - 1) = 0;
    }
    std::vector<T *> sets(copies);
    for (T *&set : sets) {
        check(cudaMalloc(&set, 5 * bytes));
        check(cudaMemcpy(set, host.words.data(), 4 * bytes, cudaMemcpyHostToDevice));
    }

    cusparseHandle_t handle;
    check(cusparseCreate(&handle));
    constexpr int thomas = 0;
    size_t scratch_bytes = 0;
    T *const any = sets[0];
    if (routine == "strided") {
        check(R::strided_bytes(handle, rows, any, any, any, any, count, rows, &scratch_bytes));
    } else if (is_interleaved) {
        check(R::interleaved_bytes(handle, thomas, rows, any, any, any, any, count, &scratch_bytes));
    } else if (routine == "pivoting") {
        check(R::pivoting_bytes(handle, rows, 1, any, any, any, any, rows, &scratch_bytes));
    }
    void *scratch;
    check(cudaMalloc(&scratch, scratch_bytes + 1));

    // cuSPARSE solves in place, so later calls see other right-hand sides. Its work is the same.
    int turn = 0;
    const auto call = [&] {
        T *const a = sets[turn++ % copies], *const b = a + len, *const c = b + len, *const d = c + len;
        if (routine == "strided") {
            check(R::strided(handle, rows, a, b, c, d, count, rows, scratch));
        } else if (is_interleaved) {
            check(R::interleaved(handle, thomas, rows, a, b, c, d, count, scratch));
        } else if (routine == "pivoting") {
            check(R::pivoting(handle, rows, 1, a, b, c, d, rows, scratch));
        } else {
            const size_t packets = bytes / sizeof(uint4);
            copy_five<<<(packets + 255) / 256, 256>>>((uint4 *)a, (uint4 *)b, (uint4 *)c, (uint4 *)d, (uint4 *)(d + len), packets);
            check(cudaGetLastError());
        }
    };
    call();
    std::vector<T> x(len);
    check(cudaMemcpy(x.data(), sets[0] + 3 * len, bytes, cudaMemcpyDeviceToHost));
    const double error = routine == "copy" ? 0 : host.backward_error(x);
    const Timing timing = time_calls(call, calls, samples);
    std::printf("%.3g %.9g %.9g\n", error, timing.seconds, timing.latency);
}

int main(int count, char **words) {
    if (count != 9) {
        std::fprintf(stderr, "usage: cusparse ROUTINE BYTES FILE ROWS SYSTEMS COPIES CALLS SAMPLES\n");
        return 2;
    }
    const auto number = [&](int at) { return std::atoi(words[at]); };
    (number(2) == 4 ? run<float> : run<double>)(words[1], words[3], number(4), number(5), number(6), number(7), number(8));
}
