/* The classic threshold detector. A half-cycle looks like an arc if the current both rests near zero (the shoulder)
 * and carries high-frequency energy. It trips once enough half-cycles have looked so. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "afdd.h"

#define MIN_RMS_A 1.0f
#define NEAR_ZERO 0.1f /* of the last half-cycle's peak: a sine spends 6.4 % of its time there */

static float shoulder_share = 0.09f; /* of the half-cycle */
static float noise_share = 0.002f;   /* RMS of the second difference, over the current's RMS */

static struct {
    int32_t length, seen, near_zero;
    float before[2], peak_a, last_peak_a, energy, noise_energy, score;
} s;

const char *afdd_version(void) { return "threshold 1.0"; }

int32_t afdd_option(const char *name, double value) {
    if (!strcmp(name, "shoulder_share")) shoulder_share = (float)value;
    else if (!strcmp(name, "noise_share")) noise_share = (float)value;
    else return 1;
    return 0;
}

void afdd_reset(float sample_rate_hz, float mains_hz) {
    memset(&s, 0, sizeof s);
    s.length = (int32_t)lroundf(sample_rate_hz / mains_hz / 2);
}

/* Judges the half-cycle that has just ended. A larger current leaves less time. */
static int must_trip(void) {
    float rms_a = sqrtf(s.energy / s.length);
    int arcing = rms_a > MIN_RMS_A && s.near_zero > shoulder_share * s.length &&
                 s.noise_energy > noise_share * noise_share * s.energy;
    s.score = fmaxf(0, s.score + (arcing ? 1 : -0.5f));
    s.last_peak_a = s.peak_a;
    s.seen = s.near_zero = 0;
    s.peak_a = s.energy = s.noise_energy = 0;
    return s.score >= (rms_a > 50 ? 4 : rms_a > 14 ? 7 : 12);
}

int32_t afdd_feed(const float *current_a, const float *voltage_v, const float *zero_cross, int32_t count) {
    (void)voltage_v, (void)zero_cross;
    for (int32_t n = 0; n < count; n++) {
        float now = current_a[n], bend = now - 2 * s.before[0] + s.before[1];
        s.before[1] = s.before[0];
        s.before[0] = now;
        s.energy += now * now;
        s.noise_energy += bend * bend;
        s.peak_a = fmaxf(s.peak_a, fabsf(now));
        s.near_zero += fabsf(now) < NEAR_ZERO * s.last_peak_a;
        if (++s.seen == s.length && must_trip()) return n;
    }
    return AFDD_NO_TRIP;
}

const char *afdd_diagnostics(void) {
    static char text[32];
    snprintf(text, sizeof text, "{\"score\": %.1f}", s.score);
    return text;
}
