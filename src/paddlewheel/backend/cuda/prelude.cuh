// What generated kernels call.

__device__ inline float from_bfloat16(unsigned short bits) { return __int_as_float((unsigned)bits << 16); }

__device__ inline unsigned short to_bfloat16(float x) {
    const unsigned bits = __float_as_int(x);
    return x != x ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// The compiler fuses nothing by itself, so that formulas round as they do on the CPU.
template <typename T> __device__ inline T multiply_add(T x, T y, T z) { return (T)((unsigned long long)x * y + z); }
__device__ inline float multiply_add(float x, float y, float z) { return fmaf(x, y, z); }
__device__ inline double multiply_add(double x, double y, double z) { return fma(x, y, z); }

// A block's 64 x 64 tile of a product. Both sides pass through shared memory, `depth` steps at a time, and so
// do the results. Rows there have gaps, which keep threads out of each other's banks.
template <typename T> struct Tile {
    static const int depth = 16;
    union Shared {
        T sides[2][depth][65];
        T results[64][65];
    };
    T sums[4][4];

    __device__ static void put(Shared& shared, int side, int line, int step, T x) { shared.sides[side][step][line] = x; }

    __device__ void accumulate(const Shared& shared) {
        const int row = threadIdx.x / 16, column = threadIdx.x % 16;
#pragma unroll
        for (int step = 0; step < depth; ++step)
#pragma unroll
            for (int i = 0; i < 4; ++i)
#pragma unroll
                for (int j = 0; j < 4; ++j)
                    sums[i][j] = multiply_add(
                        shared.sides[0][step][row + 16 * i], shared.sides[1][step][column + 16 * j], sums[i][j]);
    }

    __device__ void spill(Shared& shared) const {
#pragma unroll
        for (int i = 0; i < 4; ++i)
#pragma unroll
            for (int j = 0; j < 4; ++j) shared.results[threadIdx.x / 16 + 16 * i][threadIdx.x % 16 + 16 * j] = sums[i][j];
    }
};

// The same for narrow floats. Each warp has 16 x 32 sums, which its lanes hold as PTX lays out an m16n8k16.
template <bool is_bfloat16> struct NarrowTile {
    static const int depth = 32;
    union Shared {
        unsigned short sides[2][64][depth + 8];
        unsigned pairs[2][64][depth / 2 + 4];
        float results[64][65];
    };
    float sums[4][4];

    __device__ static void put(Shared& shared, int side, int line, int step, unsigned short x) {
        shared.sides[side][line][step] = x;
    }

    __device__ static int top() { return threadIdx.x / 32 % 4 * 16; }
    __device__ static int left() { return threadIdx.x / 128 * 32; }
    __device__ static int group() { return threadIdx.x % 32 / 4; }

    __device__ void accumulate(const Shared& shared) {
#pragma unroll
        for (int half = 0; half < 2; ++half) {
            const int pair = 8 * half + threadIdx.x % 4;
            const unsigned *upper = shared.pairs[0][top() + group()], *lower = shared.pairs[0][top() + group() + 8];
            const unsigned a[4] = {upper[pair], lower[pair], upper[pair + 4], lower[pair + 4]};
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                const unsigned* column = shared.pairs[1][left() + 8 * j + group()];
                const unsigned b[2] = {column[pair], column[pair + 4]};
                multiply_fragments<is_bfloat16>(sums[j], a, b);
            }
        }
    }

    __device__ void spill(Shared& shared) const {
#pragma unroll
        for (int j = 0; j < 4; ++j)
#pragma unroll
            for (int i = 0; i < 4; ++i)
                shared.results[top() + group() + i / 2 * 8][left() + 8 * j + threadIdx.x % 4 * 2 + i % 2] = sums[j][i];
    }
};
