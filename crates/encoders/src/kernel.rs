//! Multiplies rows of floats by a matrix of integers. Nearly all of a model's time is spent here.
//!
//! Wasm's best instruction for it takes eight pairs of 16-bit integers. So each row is rounded to
//! 13 bits, which is the most at which no sum can overflow.

use bytemuck::cast;
use whorl_weights::{Linear, Matrix, PANEL, Step, Weight, quantize};
use wide::{f32x4, i16x8, i16x16, i32x4};

use crate::math;

/// How many rows are multiplied side by side. Their sums for one panel fill half the registers.
const TILE: usize = 4;

const LARGEST_INPUT: i16 = 4095;

/// For each row of a tile, two neighbouring inputs four times over.
type Pairs = [i16x8; TILE];

/// For each row of a tile, its sum for each output of a panel.
type Sums = [[i32x4; 2]; TILE];

/// A weight as the kernel takes it.
pub trait Widen: Weight {
    /// The two halves of a step.
    fn widen(step: &Step<Self>) -> [i16x8; 2];
}

impl Widen for i8 {
    #[inline(always)]
    fn widen(step: &Step<Self>) -> [i16x8; 2] {
        cast(i16x16::from_i8x16(cast(*step)))
    }
}

impl Widen for i16 {
    #[inline(always)]
    fn widen(step: &Step<Self>) -> [i16x8; 2] {
        cast(*step)
    }
}

/// One row of outputs for each row of inputs.
pub fn apply(linear: &Linear, rows: &[f32]) -> Vec<f32> {
    let mut scaled = rows.to_vec();
    for row in scaled.chunks_mut(linear.input_scales.len()) {
        row.iter_mut()
            .zip(&linear.input_scales)
            .for_each(|(input, scale)| *input *= scale);
    }

    let mut outputs = multiply(&linear.matrix, &scaled);
    for row in outputs.chunks_mut(linear.biases.len()) {
        math::add(row, &linear.biases);
    }
    outputs
}

/// The bare product. Each row of outputs is as long as the matrix's whole panels.
pub fn multiply<W: Widen>(matrix: &Matrix<W>, rows: &[f32]) -> Vec<f32> {
    let outputs = matrix.scales.len();
    let steps = matrix.steps.len() / (outputs / PANEL);
    let inputs = 2 * steps;

    let mut products = vec![0.0; rows.len() / inputs * outputs];
    let (mut pairs, mut integers) = (vec![Pairs::default(); steps], vec![0; inputs]);
    let mut sums = Vec::with_capacity(outputs / PANEL);
    for (tile, products) in rows
        .chunks(TILE * inputs)
        .zip(products.chunks_mut(TILE * outputs))
    {
        let mut scales = [0.0; TILE];
        for (place, (row, scale)) in tile.chunks(inputs).zip(&mut scales).enumerate() {
            *scale = quantize(row, LARGEST_INPUT, &mut integers);
            let places = pairs.iter_mut().filter_map(|pairs| pairs.get_mut(place));
            for (place, pair) in places.zip(integers.as_chunks::<2>().0) {
                *place = cast(i32x4::splat(cast(*pair)));
            }
        }

        sums.clear();
        sums.extend(matrix.steps.chunks(steps).map(|panel| sum(&pairs, panel)));

        for (place, (row, scale)) in products.chunks_mut(outputs).zip(scales).enumerate() {
            let own = sums.iter().filter_map(|sums| sums.get(place));
            let panels = row.as_chunks_mut::<PANEL>().0.iter_mut();
            for ((panel, [low, high]), scales) in
                panels.zip(own).zip(matrix.scales.as_chunks::<PANEL>().0)
            {
                let [first, second]: [f32x4; 2] = cast(*scales);
                *panel = cast([
                    low.round_float() * first * scale,
                    high.round_float() * second * scale,
                ]);
            }
        }
    }
    products
}

/// The shape of this loop makes it up to three times as fast. A host checks for interruption on
/// each turn, and saves the registers to do so, so a turn takes many steps. Without a test after
/// each step, Cranelift would load for all of them first, and run out of registers.
#[inline(never)]
fn sum<W: Widen>(pairs: &[Pairs], panel: &[Step<W>]) -> Sums {
    let mut sums = Sums::default();
    let mut steps = pairs.iter().zip(panel);
    macro_rules! step {
        () => {
            let Some((pairs, weights)) = steps.next() else {
                return sums;
            };
            accumulate(&mut sums, pairs, weights);
        };
    }
    macro_rules! four_times {
        ($statement:expr) => {{
            $statement;
            $statement;
            $statement;
            $statement;
        }};
    }
    loop {
        four_times!(four_times!({
            step!();
        }));
    }
}

#[inline(always)]
fn accumulate<W: Widen>(sums: &mut Sums, pairs: &Pairs, weights: &Step<W>) {
    let [low, high] = W::widen(weights);
    for ([first, second], inputs) in sums.iter_mut().zip(pairs) {
        *first += inputs.dot(low);
        *second += inputs.dot(high);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_those_of_plain_arithmetic_at_every_size() {
        let mut random = fastrand::Rng::with_seed(7);
        for (rows, inputs, outputs) in [(1, 8, 1), (3, 40, 8), (4, 64, 9), (9, 384, 24)] {
            let mut numbers = |count| Vec::from_iter((0..count).map(|_| random.f32() - 0.5));
            let (given, weights) = (numbers(rows * inputs), numbers(outputs * inputs));
            let products = multiply(&Matrix::<i16>::new(&weights, inputs), &given);

            let found = products.chunks(usize::next_multiple_of(outputs, PANEL));
            assert_eq!(found.len(), rows);
            for (row, found) in given.chunks(inputs).zip(found) {
                for (weights, found) in weights.chunks(inputs).zip(found) {
                    let exact: f32 = row.iter().zip(weights).map(|(a, b)| a * b).sum();
                    assert!((exact - found).abs() < 0.005, "{exact} {found}");
                }
            }
        }
    }

    #[test]
    fn the_longest_sums_of_the_largest_numbers_do_not_overflow() {
        for model in whorl_weights::MODELS {
            let ones = vec![1.0; model.inner_width];
            let sum = multiply(&Matrix::<i8>::new(&ones, ones.len()), &ones)[0];
            assert_eq!(sum.round(), ones.len() as f32);

            let ones = vec![1.0; model.most_tokens];
            let sum = multiply(&Matrix::<i16>::new(&ones, ones.len()), &ones)[0];
            assert_eq!(sum.round(), ones.len() as f32);
        }
    }
}
