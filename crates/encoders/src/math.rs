//! The steps between the products, on rows whose lengths are multiples of four.

use whorl_weights::Norm;
use wide::f32x4;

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
    let tops = quads(row).fold(f32x4::splat(f32::MIN), f32x4::fast_max);
    let top = tops.to_array().into_iter().fold(f32::MIN, f32::max);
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

#[inline(always)]
fn exp(x: f32x4) -> f32x4 {
    x.fast_max(f32x4::splat(-LARGEST_EXPONENT))
        .fast_min(f32x4::splat(LARGEST_EXPONENT))
        .exp()
}

fn quads(numbers: &[f32]) -> impl Iterator<Item = f32x4> {
    numbers.as_chunks().0.iter().copied().map(f32x4::from_array)
}

fn sum(numbers: &[f32], term: impl Fn(f32x4) -> f32x4) -> f32 {
    quads(numbers)
        .fold(f32x4::ZERO, |sum, x| sum + term(x))
        .reduce_add()
}

fn map(numbers: &mut [f32], function: impl Fn(f32x4) -> f32x4) {
    for quad in numbers.as_chunks_mut().0 {
        *quad = function(f32x4::from_array(*quad)).to_array();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_near(found: [f32; 4], expected: [f32; 4]) {
        let is_near = found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() < 0.0005);
        assert!(is_near, "{found:?}");
    }

    #[test]
    fn gelu_is_x_times_the_normal_distribution_also_far_out() {
        let mut numbers = [-1000.0, -1.0, 2.0, 1000.0];
        gelu(&mut numbers);
        assert_near(numbers, [0.0, -0.158_655, 1.954_5, 1000.0]);
    }

    #[test]
    fn softmax_takes_logits_of_any_size() {
        let mut logits = [900.0, 900.0 + 3f32.ln(), -900.0, f32::MIN];
        softmax(&mut logits);
        assert_near(logits, [0.25, 0.75, 0.0, 0.0]);
    }
}
