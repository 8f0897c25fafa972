/*
 * A small mixture-of-experts layer. The GPU and the serial check call the same functions, in which
 * every product is fused, so their results agree to the bit.
 */
#ifndef EXAMPLES_MOE_MODEL_CUH
#define EXAMPLES_MOE_MODEL_CUH

#include <math.h>
#include <stdint.h>

constexpr int WIDTH = 32, EXPERTS_OF_A_PE = 2, CHOICES = 2;

struct Token {
    float values[WIDTH];
};

/* The experts that a token goes to, and how much each one's answer counts. */
struct Route {
    int experts[CHOICES];
    float weights[CHOICES];
};

/* A number between -1 and 1, which stands in for an input or a trained weight. */
static inline __host__ __device__ float noise(int a, int b, int c)
{
    uint32_t bits = (uint32_t)a * 0x9e3779b1U + (uint32_t)b * 0x85ebca77U + (uint32_t)c;

    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    return (float)((int)(bits >> 16) - 32768) / 32768;
}

static inline __host__ __device__ Token input(int step, int number)
{
    Token token;

    for (int i = 0; i < WIDTH; i++)
        token.values[i] = noise(-1 - step, number, i);
    return token;
}

/* An expert's matrix has WIDTH rows, and one more scores tokens for it. */
static inline __host__ __device__ float dot(int expert, int row, const Token &token)
{
    float sum = 0;

    for (int i = 0; i < WIDTH; i++)
        sum = fmaf(noise(expert, row, i), token.values[i], sum);
    return sum;
}

static inline __host__ __device__ Route route(const Token &token, int experts)
{
    Route best = {{-1, -1}, {-INFINITY, -INFINITY}};

    for (int expert = 0; expert < experts; expert++) {
        const float score = dot(expert, WIDTH, token);

        if (score > best.weights[0])
            best = {{expert, best.experts[0]}, {score, best.weights[0]}};
        else if (score > best.weights[1])
            best = {{best.experts[0], expert}, {best.weights[0], score}};
    }
    return best;
}

static inline __host__ __device__ float apply_expert(int expert, int row, const Token &token)
{
    return fmaxf(dot(expert, row, token), 0);
}

static inline __host__ __device__ float mix(const Route &chosen, float first, float second)
{
    return fmaf(chosen.weights[0], first, fmaf(chosen.weights[1], second, 0));
}

#endif
