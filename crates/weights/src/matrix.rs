//! A matrix of small integers, in the order in which the kernel reads it.

use bytemuck::{Pod, cast};
use wide::{f32x8, i16x8, i32x8};

/// How many outputs the kernel computes side by side.
pub const PANEL: usize = 8;

/// The weights of two neighbouring inputs, for each output of a panel.
pub type Step<W> = [[W; 2]; PANEL];

/// An integer that stands for a weight.
pub trait Weight: Pod {
    /// What the largest weight of an output becomes.
    const LARGEST: i16;

    /// From a number of at most that size.
    fn narrow(wide: i16) -> Self;
}

/// For what is stored.
impl Weight for i8 {
    const LARGEST: i16 = 127;

    fn narrow(wide: i16) -> Self {
        wide as Self
    }
}

/// For the keys and values of attention. With more bits, a sum over 512 tokens could overflow.
impl Weight for i16 {
    const LARGEST: i16 = 1023;

    fn narrow(wide: i16) -> Self {
        wide
    }
}

/// Its outputs are filled up with zeros to whole panels.
pub struct Matrix<W> {
    /// Panel after panel.
    pub steps: Vec<Step<W>>,
    /// What the integers of each output are to be multiplied by.
    pub scales: Vec<f32>,
}

impl<W: Weight> Matrix<W> {
    /// From one row of `inputs` weights for each output. `inputs` is a multiple of eight.
    pub fn new(rows: &[f32], inputs: usize) -> Self {
        let outputs = (rows.len() / inputs).next_multiple_of(PANEL);
        let mut steps = vec![[[W::zeroed(); 2]; PANEL]; outputs / PANEL * inputs / 2];
        let mut scales = Vec::with_capacity(outputs);

        let mut integers = vec![0; inputs];
        for (panel, rows) in steps
            .chunks_mut(inputs / 2)
            .zip(rows.chunks(PANEL * inputs))
        {
            for (output, row) in rows.chunks(inputs).enumerate() {
                scales.push(quantize(row, W::LARGEST, &mut integers));
                let places = panel.iter_mut().filter_map(|step| step.get_mut(output));
                for (place, pair) in places.zip(integers.as_chunks().0) {
                    *place = pair.map(W::narrow);
                }
            }
        }
        scales.resize(outputs, 0.0);
        Self { steps, scales }
    }
}

/// Rounds `numbers`, eight at a time, to integers of at most `largest`. Returns what those are to
/// be multiplied by.
pub fn quantize(numbers: &[f32], largest: i16, integers: &mut [i16]) -> f32 {
    /// Adding this leaves the nearest integer in a float's low bits, and is faster than a cast.
    const ROUNDER: f32 = (3 << 22) as f32;

    let lanes = numbers.as_chunks().0.iter().copied().map(f32x8::from_array);
    let tops = lanes
        .clone()
        .fold(f32x8::ZERO, |tops, x| tops.fast_max(x.abs()));
    let top = tops
        .to_array()
        .into_iter()
        .max_by(f32::total_cmp)
        .unwrap_or_default();
    let scale = (top / f32::from(largest)).max(f32::MIN_POSITIVE);

    let (inverse, offset) = (scale.recip(), i32x8::splat(cast(ROUNDER)));
    for (integers, x) in integers.as_chunks_mut().0.iter_mut().zip(lanes) {
        let rounded: i32x8 = cast(x * inverse + ROUNDER);
        *integers = i16x8::from_i32x8_saturate(rounded - offset).to_array();
    }
    scale
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_number_takes_the_whole_range_and_zeros_stay_zeros() {
        let mut integers = [1; 8];
        assert_eq!(
            quantize(
                &[-254.0, 3.2, -2.9, 0.0, 0.9, 1.1, 99.9, 254.0],
                127,
                &mut integers
            ),
            2.0
        );
        assert_eq!(integers, [-127, 2, -1, 0, 0, 1, 50, 127]);

        quantize(&[0.0; 8], 127, &mut integers);
        assert_eq!(integers, [0; 8]);
    }
}
