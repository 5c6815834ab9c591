// Conjugate gradients with a Jacobi preconditioner on a CSR matrix, as a graph. No scalar goes to the host.
//
//   cg FILE KERNELS ROWS ENTRIES ITERATIONS CALLS SAMPLES
//
// FILE holds the offsets, the columns, the values, the inverse diagonal and the right-hand side. An iteration has so many KERNELS:
//   3  the textbook's recurrences, fused between their dependences
//   2  the same, with A p updated from A z
//   1  Chronopoulos and Gear's recurrences, where each row recomputes its neighbours' z

#include "graph.cuh"

#include <cub/block/block_reduce.cuh>

constexpr int LANES = 256;

struct Dots {
    float rz, other;
};

struct System {
    int rows;
    const int *__restrict__ offsets, *__restrict__ columns;
    const float *__restrict__ values, *__restrict__ inverse, *__restrict__ b;
    float *x, *r, *z, *p, *q;
    float4 *shared[2];
    // For each iteration.
    Dots *dots;
    float *alphas;
};

#define EACH_ROW(i) for (int i = blockIdx.x * LANES + threadIdx.x; i < s.rows; i += gridDim.x * LANES)

__device__ void contribute(float *total, float value) {
    __shared__ cub::BlockReduce<float, LANES>::TempStorage storage;
    value = cub::BlockReduce<float, LANES>(storage).Sum(value);
    if (threadIdx.x == 0) {
        atomicAdd(total, value);
    }
}

// Takes a row's entries in groups, so that their loads overlap.
template <typename Vector> __device__ float row_times(const System &s, int row, Vector vector) {
    constexpr int GROUP = 5;
    float sum = 0;
    for (int first = __ldg(s.offsets + row), end = __ldg(s.offsets + row + 1); first < end; first += GROUP) {
        for (int nth = 0; nth < GROUP; ++nth) {
            const int entry = min(first + nth, end - 1);
            const float product = __ldg(s.values + entry) * vector(__ldg(s.columns + entry));
            sum += first + nth < end ? product : 0.0f;
        }
    }
    return sum;
}

__global__ void start(System s) {
    float rz = 0;
    EACH_ROW(i) {
        s.x[i] = s.p[i] = s.q[i] = 0;
        s.r[i] = s.b[i];
        s.z[i] = s.b[i] * s.inverse[i];
        s.shared[0][i] = {s.z[i], 0, 0, 0};
        rz += s.r[i] * s.z[i];
    }
    contribute(&s.dots[0].rz, rz);
}

__device__ float beta_of(const System &s, int k) { return k == 0 ? 0.0f : s.dots[k].rz / s.dots[k - 1].rz; }

__global__ void turn(System s, int k) {
    const float beta = beta_of(s, k);
    EACH_ROW(i) s.p[i] = s.z[i] + beta * s.p[i];
}

__global__ void multiply(System s, int k) {
    float pq = 0;
    EACH_ROW(i) {
        const float q = row_times(s, i, [&](int j) { return __ldg(s.p + j); });
        pq += q * __ldg(s.p + i);
        s.q[i] = q;
    }
    contribute(&s.dots[k].other, pq);
}

__global__ void turn_and_multiply(System s, int k) {
    const float beta = beta_of(s, k);
    float pq = 0;
    EACH_ROW(i) {
        const float p = s.z[i] + beta * s.p[i], old = s.q[i];
        const float q = row_times(s, i, [&](int j) { return __ldg(s.z + j); }) + beta * old;
        s.p[i] = p;
        s.q[i] = q;
        pq += p * q;
    }
    contribute(&s.dots[k].other, pq);
}

__global__ void advance(System s, int k) {
    const float alpha = s.dots[k].rz / s.dots[k].other;
    float rz = 0;
    EACH_ROW(i) {
        const float x = s.x[i] + alpha * s.p[i], r = s.r[i] - alpha * s.q[i], z = r * s.inverse[i];
        s.x[i] = x;
        s.r[i] = r;
        s.z[i] = z;
        rz += r * z;
    }
    contribute(&s.dots[k + 1].rz, rz);
}

// A row shares z, and its A z and A p over the diagonal. Step 0 only multiplies.
__global__ void iterate(System s, int k) {
    const Dots now = s.dots[k], before = s.dots[max(k - 1, 0)];
    const float beta = k < 2 ? 0.0f : now.rz / before.rz;
    const float alpha = k == 0 ? 0.0f : now.rz / (now.other - (k < 2 ? 0.0f : beta * now.rz / s.alphas[k - 1]));
    const float4 *old = k % 2 ? s.shared[1] : s.shared[0];
    float4 *fresh = k % 2 ? s.shared[0] : s.shared[1];
    const auto z_at = [&](int j) {
        const float4 own = __ldg(old + j);
        return own.x - alpha * (own.y + beta * own.z);
    };
    float rz = 0, zw = 0;
    EACH_ROW(i) {
        const float4 own = __ldg(old + i);
        const float p = own.x + beta * s.p[i], x = s.x[i] + alpha * p, inverse = s.inverse[i];
        const float z = z_at(i), w = row_times(s, i, z_at);
        s.p[i] = p;
        s.x[i] = x;
        fresh[i] = {z, w * inverse, own.y + beta * own.z, 0};
        rz += z * z / inverse;
        zw += z * w;
    }
    contribute(&s.dots[k + 1].rz, rz);
    __syncthreads();
    contribute(&s.dots[k + 1].other, zw);
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        s.alphas[k] = alpha;
    }
}

int main(int count, char **words) {
    if (count != 8) {
        std::fprintf(stderr, "usage: cg FILE KERNELS ROWS ENTRIES ITERATIONS CALLS SAMPLES\n");
        return 2;
    }
    const auto number = [&](int at) { return std::atoi(words[at]); };
    const int kernels = number(2), rows = number(3), entries = number(4), iterations = number(5);
    std::ifstream file(words[1], std::ios::binary);
    const auto floats = [&](int len) { return read_to_device<float>(file, len); };
    const auto vector = [&] { return allocate<float>(rows); };
    const System s = {
        rows, read_to_device<int>(file, rows + 1), read_to_device<int>(file, entries), floats(entries), floats(rows), floats(rows),
        vector(), vector(), vector(), vector(), vector(), {allocate<float4>(rows), allocate<float4>(rows)},
        allocate<Dots>(iterations + 2), allocate<float>(iterations + 1),
    };

    int multiprocessors = 0;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    std::vector<Variant> variants;
    for (int each : {1, 2, 4, 6, 8, 16}) {
        const int blocks = std::min(each * multiprocessors, (rows + LANES - 1) / LANES);
        variants.push_back({std::to_string(blocks), [=](cudaStream_t stream) {
            const auto launch = [&](auto kernel, int k) { kernel<<<blocks, LANES, 0, stream>>>(s, k); };
            check(cudaMemsetAsync(s.dots, 0, (iterations + 2) * sizeof(Dots), stream));
            start<<<blocks, LANES, 0, stream>>>(s);
            for (int k = 0; k < iterations + (kernels == 1); ++k) {
                if (kernels == 3) {
                    launch(turn, k);
                    launch(multiply, k);
                } else if (kernels == 2) {
                    launch(turn_and_multiply, k);
                }
                launch(kernels == 1 ? iterate : advance, k);
            }
        }});
    }
    report_fastest(variants, [] {}, s.x, rows, words[1], number(6), number(7));
}
