// Runs the blocks of a launch one after another. Threads take turns at each barrier, first to last and back.

#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

#include "device.hpp"

const int THREADS = 256, STACK = 1 << 17;
Index blockIdx, threadIdx;

static void (*body)(const long long*);
static const long long* words;
static jmp_buf scheduler, paused[THREADS];
static bool is_done[THREADS];

void __syncthreads() {
    if (!_setjmp(paused[threadIdx.x])) _longjmp(scheduler, 1);
}

static void live() {
    for (;;) {
        is_done[threadIdx.x] = true;
        __syncthreads();
        is_done[threadIdx.x] = false;
        body(words);
    }
}

static void start_threads() {
    static ucontext_t context;
    for (threadIdx.x = 0; threadIdx.x < THREADS; ++threadIdx.x) {
        getcontext(&context);
        context.uc_stack = {malloc(STACK), 0, STACK};
        makecontext(&context, live, 0);
        if (!_setjmp(scheduler)) setcontext(&context);
    }
}

// Returns 1 if some threads ended while others waited at a barrier.
extern "C" int launch(void (*kernel)(const long long*), unsigned blocks, const long long* arguments) {
    if (!body) start_threads();
    body = kernel, words = arguments;
    static int turn, round, ended;
    for (blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
        do {
            for (turn = ended = 0; turn < THREADS; ++turn) {
                threadIdx.x = round % 2 ? THREADS - 1 - turn : turn;
                if (!_setjmp(scheduler)) _longjmp(paused[threadIdx.x], 1);
                ended += is_done[threadIdx.x];
            }
            ++round;
        } while (!ended);
        if (ended < THREADS) return 1;
    }
    return 0;
}

float from_float16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
unsigned short to_float16(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }

// Which element each lane holds is from PTX's "Matrix Fragments for mma.m16n8k16 with floating point type".
void emulate_mma(bool is_bfloat16, float* sums, const unsigned* a, const unsigned* b) {
    static float left[THREADS / 32][16][16], right[THREADS / 32][16][8];
    const int warp = threadIdx.x / 32, group = threadIdx.x % 32 / 4, pair = threadIdx.x % 4 * 2;
    const auto element = [=](const unsigned* registers, int i) {
        const unsigned short bits = registers[i / 2] >> i % 2 * 16;
        return is_bfloat16 ? __int_as_float((unsigned)bits << 16) : from_float16(bits);
    };
    for (int i = 0; i < 8; ++i) left[warp][group + (i & 2 ? 8 : 0)][pair + i % 2 + (i < 4 ? 0 : 8)] = element(a, i);
    for (int i = 0; i < 4; ++i) right[warp][pair + i % 2 + (i < 2 ? 0 : 8)][group] = element(b, i);
    __syncthreads();
    for (int i = 0; i < 4; ++i)
        for (int k = 0; k < 16; ++k) sums[i] += left[warp][group + (i < 2 ? 0 : 8)][k] * right[warp][k][pair + i % 2];
    __syncthreads();
}
