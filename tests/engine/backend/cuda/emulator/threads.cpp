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

unsigned long long exchange(unsigned long long bits, int distance) {
    static unsigned long long offered[THREADS];
    offered[threadIdx.x] = bits;
    __syncthreads();
    bits = offered[threadIdx.x ^ distance % 32];
    __syncthreads();
    return bits;
}
