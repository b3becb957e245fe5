//! One bit for each dimension, with a bound on the error: RaBitQ (Gao and Long, 2024), around each
//! block's own mean.
//!
//! A block is that mean, and then for each vector its chunk, two floats and its bits, all
//! little-endian.

/// How many standard deviations of its error an estimate is raised by.
const MARGIN: f32 = 1.7;

/// That deviation, for a code's factor of 1 and a query at distance 1 from the mean.
const DEVIATION: f32 = 0.6;

/// Those of a code's chunk and its two floats.
const HEAD_BYTES: usize = 16;

/// How often a rotation flips and transforms.
const ROUNDS: usize = 4;

/// A fixed rotation that spreads any vector evenly over its dimensions. Stored codes depend on it.
pub struct Rotation {
    width: usize,
    signs: Vec<f32>,
}

impl Rotation {
    pub fn new(dimensions: u32) -> Self {
        let width = (dimensions as usize).next_multiple_of(64).max(64);
        let states = std::iter::successors(Some(1_u64), |state| {
            Some(
                state
                    .wrapping_mul(6_364_136_223_846_793_005)
                    .wrapping_add(1),
            )
        });
        Self {
            width,
            signs: states
                .take(ROUNDS * width)
                .map(|state| if state >> 63 == 0 { 1.0 } else { -1.0 })
                .collect(),
        }
    }

    /// Flips signs, then takes the Hadamard transform of the longest power of two, at each end in
    /// turn.
    pub fn apply(&self, vector: impl Iterator<Item = f32>) -> Vec<f32> {
        let mut turned: Vec<f32> = vector
            .chain(std::iter::repeat(0.0))
            .take(self.width)
            .collect();
        let span = 1 << self.width.ilog2();
        let scale = (span as f32).sqrt().recip();
        for (signs, start) in self
            .signs
            .chunks(self.width)
            .zip([0, self.width - span].into_iter().cycle())
        {
            let part = turned.get_mut(start..start + span).unwrap_or_default();
            part.iter_mut()
                .zip(signs)
                .for_each(|(x, sign)| *x *= sign * scale);
            for half in (0..span.ilog2()).map(|level| 1 << level) {
                for pair in part.chunks_exact_mut(2 * half) {
                    let (low, high) = pair.split_at_mut(half);
                    low.iter_mut()
                        .zip(high)
                        .for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
                }
            }
        }
        turned
    }
}

/// The floats in some little-endian bytes.
pub fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}

/// The dot product. It sums in lanes, since the compiler may not reorder one sum to use SIMD.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        lanes
            .iter_mut()
            .zip(a.iter().zip(b))
            .for_each(|(lane, (a, b))| *lane += a * b);
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}

/// One bit for each of up to 64 values, the first lowest.
fn word(values: &[f32], is_set: impl Fn(f32) -> bool) -> u64 {
    values
        .iter()
        .rev()
        .fold(0, |word, value| word << 1 | u64::from(is_set(*value)))
}

/// The block of some chunks, whose vectors have been rotated.
pub fn encode(vectors: Vec<(u64, Vec<f32>)>) -> Vec<u8> {
    let mut mean = vec![0.0; vectors.first().map_or(0, |(_, vector)| vector.len())];
    for (_, vector) in &vectors {
        mean.iter_mut()
            .zip(vector)
            .for_each(|(sum, x)| *sum += x / vectors.len() as f32);
    }
    let mut block: Vec<u8> = mean.iter().flat_map(|x| x.to_le_bytes()).collect();
    for (chunk, mut rest) in vectors {
        rest.iter_mut().zip(&mean).for_each(|(x, mean)| *x -= mean);
        let factor = dot(&rest, &rest)
            / rest
                .iter()
                .map(|x| x.abs())
                .sum::<f32>()
                .max(f32::MIN_POSITIVE);
        block.extend(chunk.to_le_bytes());
        block.extend(
            [factor, dot(&rest, &mean)]
                .into_iter()
                .flat_map(f32::to_le_bytes),
        );
        block.extend(
            rest.chunks(64)
                .flat_map(|values| word(values, |x| x > 0.0).to_le_bytes()),
        );
    }
    block
}

/// Gives each chunk of a block with a cosine that its true one seldom passes. The query is rotated.
pub fn scan(block: &[u8], query: &[f32], mut found: impl FnMut(u64, f32)) {
    let Some((mean, codes)) = block.split_at_checked(4 * query.len()) else {
        return;
    };
    let mean: Vec<f32> = floats(mean).collect();
    let rest: Vec<f32> = query.iter().zip(&mean).map(|(x, mean)| x - mean).collect();
    // The query keeps a sign and three bits, so that a product is three counts of bits for each
    // word.
    let step = rest
        .iter()
        .fold(f32::MIN_POSITIVE, |most, x| most.max(x.abs()))
        / 7.0;
    let planes =
        |values| [1, 2, 4].map(|bit| word(values, |x| (x.abs() / step + 0.5) as u32 & bit != 0));
    let words: Vec<_> = rest
        .chunks(64)
        .map(|values| (word(values, |x| x > 0.0), planes(values)))
        .collect();
    let weight = |[ones, twos, fours]: &[u64; 3], mask: u64| {
        (ones & mask).count_ones()
            + 2 * (twos & mask).count_ones()
            + 4 * (fours & mask).count_ones()
    };
    let total: u32 = words
        .iter()
        .map(|(_, planes)| weight(planes, u64::MAX))
        .sum();
    let (base, best) = (
        dot(query, &mean),
        step * total as f32 + MARGIN * DEVIATION * dot(&rest, &rest).sqrt(),
    );

    for code in codes.chunks_exact(HEAD_BYTES + query.len() / 8) {
        let [chunk, pair, bits @ ..] = code.as_chunks::<8>().0 else {
            return;
        };
        let pair = u64::from_le_bytes(*pair);
        let (factor, offset) = (
            f32::from_bits(pair as u32),
            f32::from_bits((pair >> 32) as u32),
        );
        let against: u32 = bits
            .iter()
            .zip(&words)
            .map(|(bits, (signs, planes))| weight(planes, u64::from_le_bytes(*bits) ^ signs))
            .sum();
        found(
            u64::from_le_bytes(*chunk),
            base + offset + factor * (best - 2.0 * step * against as f32),
        );
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(whorl_testing::seeded(16))]

        #[test]
        fn the_rotation_keeps_products_and_the_bound_seldom_fails_even_far_from_the_origin(
            dimensions in prop::sample::select(vec![3_usize, 100, 384]),
            shift in 0.0_f32..5.0,
            numbers in prop::collection::vec(-1.0_f32..1.0, 384 * 200),
        ) {
            let rotation = Rotation::new(dimensions as u32);
            let shifted: Vec<f32> = numbers.iter().map(|x| x + shift).collect();
            let vectors: Vec<&[f32]> = shifted.chunks(dimensions).take(200).collect();
            let turned = vectors.iter().map(|vector| rotation.apply(vector.iter().copied()));
            let turned: Vec<_> = (0..).zip(turned).collect();
            let query = turned[0].1.clone();
            let truth = |chunk: u64| dot(vectors[0], vectors[chunk as usize]);
            prop_assert!((dot(&query, &turned[1].1) - truth(1)).abs() < 1e-3 * truth(0));
            let mut held = 0;
            scan(&encode(turned), &query, |chunk, bound| held += usize::from(bound >= truth(chunk)));
            prop_assert!(held >= 175, "{held}");
        }
    }
}
