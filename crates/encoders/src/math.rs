//! The steps between the products, on rows whose lengths are multiples of eight.

use std::f32::consts::{LN_2, LOG2_E};

use bytemuck::cast;
use whorl_weights::Norm;
use wide::{f32x8, i32x8};

/// `exp` of more than this is as good as infinite, and of less than its negative as good as zero.
const LARGEST_EXPONENT: f32 = 40.0;

pub fn add(sums: &mut [f32], more: &[f32]) {
    for (sum, number) in sums.iter_mut().zip(more) {
        *sum += number;
    }
}

pub fn scale(numbers: &mut [f32], factor: f32) {
    numbers.iter_mut().for_each(|number| *number *= factor);
}

/// Layer normalisation of each row.
pub fn normalize(rows: &mut [f32], norm: &Norm, epsilon: f32) {
    let width = norm.gains.len();
    for row in rows.chunks_mut(width) {
        let mean = sum(row, |x| x) / width as f32;
        let variance = sum(row, |x| (x - mean) * (x - mean)) / width as f32;
        let inverse = (variance + epsilon).sqrt().recip();
        for ((number, gain), bias) in row.iter_mut().zip(&norm.gains).zip(&norm.biases) {
            *number = (*number - mean) * inverse * gain + bias;
        }
    }
}

/// In the form with `tanh`, which is within 0.0005 of the exact one.
pub fn gelu(numbers: &mut [f32]) {
    map(numbers, |x| {
        x / (exp(x * (x * x * -0.071_354_82 - 1.595_769)) + 1.0)
    });
}

/// Turns logits into shares that add up to 1.
pub fn softmax(row: &mut [f32]) {
    let tops = lanes(row).fold(f32x8::splat(f32::MIN), f32x8::fast_max);
    let top = tops
        .to_array()
        .into_iter()
        .max_by(f32::total_cmp)
        .unwrap_or_default();
    map(row, |x| exp(x - top));
    scale(row, sum(row, |x| x).recip());
}

/// Scales a vector to length 1.
pub fn to_unit_length(vector: &mut [f32]) {
    scale(
        vector,
        sum(vector, |x| x * x).sqrt().max(f32::MIN_POSITIVE).recip(),
    );
}

/// To one part in 10,000, which is finer than the products are, and several times as fast as
/// `wide`'s own.
#[inline(always)]
fn exp(x: f32x8) -> f32x8 {
    /// Adding this leaves in a float's low bits the nearest integer, as an exponent is stored.
    const ROUNDER: f32 = ((3 << 22) + 127) as f32;

    let x = x
        .fast_max(f32x8::splat(-LARGEST_EXPONENT))
        .fast_min(f32x8::splat(LARGEST_EXPONENT));
    let rounded = x * LOG2_E + ROUNDER;
    let power_of_two: f32x8 = cast(cast::<_, i32x8>(rounded) << 23);
    let rest = x - (rounded - ROUNDER) * LN_2;
    power_of_two * (rest * (rest * (rest * (rest * (1.0 / 24.0) + 1.0 / 6.0) + 0.5) + 1.0) + 1.0)
}

fn lanes(numbers: &[f32]) -> impl Iterator<Item = f32x8> {
    numbers.as_chunks().0.iter().copied().map(f32x8::from_array)
}

fn sum(numbers: &[f32], term: impl Fn(f32x8) -> f32x8) -> f32 {
    lanes(numbers)
        .fold(f32x8::ZERO, |sum, x| sum + term(x))
        .reduce_add()
}

fn map(numbers: &mut [f32], function: impl Fn(f32x8) -> f32x8) {
    for lanes in numbers.as_chunks_mut().0 {
        *lanes = function(f32x8::from_array(*lanes)).to_array();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: [f32; 8], expected: [f32; 8]) {
        let is_near = found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 0.0005);
        assert!(is_near, "{found:?}");
    }

    #[test]
    fn gelu_is_x_times_the_normal_distribution_also_far_out() {
        let mut numbers = [-1000.0, -2.0, -1.0, 0.0, 0.5, 1.0, 2.0, 1000.0];
        gelu(&mut numbers);
        assert_near(
            numbers,
            [0.0, -0.0455, -0.1587, 0.0, 0.3457, 0.8413, 1.9545, 1000.0],
        );
    }

    #[test]
    fn softmax_takes_logits_of_any_size() {
        let mut logits = [
            900.0,
            900.0 + 3f32.ln(),
            -900.0,
            f32::MIN,
            0.0,
            1.0,
            2.0,
            3.0,
        ];
        softmax(&mut logits);
        assert_near(logits, [0.25, 0.75, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    }
}
