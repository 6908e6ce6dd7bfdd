/* What afdd-hil calls in a `native` device's shared library. See docs/devices.md#your-c-code. */
#ifndef AFDD_H
#define AFDD_H

#include <stdint.h>

#ifdef _WIN32
#define AFDD_EXPORT __declspec(dllexport)
#else
#define AFDD_EXPORT __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define AFDD_NO_TRIP (-1)

/* Power-up, before every shot. The library stays loaded between shots, so clear all state here. */
AFDD_EXPORT void afdd_reset(float sample_rate_hz, float mains_hz);

/* The next `count` samples, at most 20 ms of them. A channel that [input] does not list is NULL.
 * The pointers hold only during the call. Returns the index at which it trips, or AFDD_NO_TRIP. */
AFDD_EXPORT int32_t afdd_feed(const float *current_a, const float *voltage_v, const float *zero_cross, int32_t count);

/* Optional. Recorded with every run. */
AFDD_EXPORT const char *afdd_version(void);

/* Optional. Called for each key of [options], before the first reset. Returns 0 to accept it. */
AFDD_EXPORT int32_t afdd_option(const char *name, double value);

/* Optional. A JSON object, asked for after each shot and stored with it. */
AFDD_EXPORT const char *afdd_diagnostics(void);

#ifdef __cplusplus
}
#endif

#endif
