//! One layer of a transformer encoder.

use whorl_ports::TimeSlice;
use whorl_weights::{Layer, Linear, Matrix, Model, PANEL};

use crate::kernel::{apply, multiply};
use crate::math;

/// How many tokens are worked on between two chances to yield.
const STRIP: usize = 8;

/// Replaces the numbers of one text's tokens, a row for each, by those after the layer.
pub async fn run(model: &Model, layer: &Layer, tokens: &mut [f32], slice: &mut TimeSlice) {
    let found = attend(model, layer, tokens, slice).await;

    let strip = STRIP * model.width;
    for (tokens, found) in tokens.chunks_mut(strip).zip(found.chunks(strip)) {
        math::add(tokens, &apply(&layer.join, found));
        math::normalize(tokens, &layer.attention_norm, model.epsilon);

        let mut inner = apply(&layer.expand, tokens);
        math::gelu(&mut inner);
        math::add(tokens, &apply(&layer.contract, &inner));
        math::normalize(tokens, &layer.output_norm, model.epsilon);
        slice.yield_if_spent().await;
    }
}

/// What each token finds in the others, head beside head.
async fn attend(model: &Model, layer: &Layer, tokens: &[f32], slice: &mut TimeSlice) -> Vec<f32> {
    let (width, head_width) = (model.width, model.width / model.heads);
    let mut queries = project(&layer.query, tokens, slice).await;
    math::scale(&mut queries, (head_width as f32).sqrt().recip());
    let keys = project(&layer.key, tokens, slice).await;
    let values = project(&layer.value, tokens, slice).await;

    let count = tokens.len() / width;
    let padded = count.next_multiple_of(PANEL);
    let mut found = vec![0.0; tokens.len()];
    for head in 0..model.heads {
        let of_head = |rows: &[f32]| {
            Vec::from_iter(rows.chunks(head_width).skip(head).step_by(model.heads)).concat()
        };
        let keys = Matrix::<i16>::new(&of_head(&keys), head_width);
        let values = Matrix::<i16>::new(&transpose(&of_head(&values), head_width, padded), padded);

        let mut places = found.chunks_mut(head_width).skip(head).step_by(model.heads);
        for queries in of_head(&queries).chunks(4 * STRIP * head_width) {
            let mut shares = multiply(&keys, queries);
            for row in shares.chunks_mut(padded) {
                row.iter_mut()
                    .skip(count)
                    .for_each(|padding| *padding = f32::MIN);
                math::softmax(row);
            }
            for (row, place) in multiply(&values, &shares)
                .chunks(head_width)
                .zip(&mut places)
            {
                math::add(place, row);
            }
            slice.yield_if_spent().await;
        }
    }
    found
}

async fn project(linear: &Linear, tokens: &[f32], slice: &mut TimeSlice) -> Vec<f32> {
    let mut projected = Vec::with_capacity(tokens.len());
    for strip in tokens.chunks(4 * STRIP * linear.biases.len()) {
        projected.extend(apply(linear, strip));
        slice.yield_if_spent().await;
    }
    projected
}

/// The columns of `rows` as rows, each filled up with zeros to `length`.
fn transpose(rows: &[f32], width: usize, length: usize) -> Vec<f32> {
    let mut columns = vec![0.0; width * length];
    for (index, column) in columns.chunks_mut(length).enumerate() {
        for (place, number) in column
            .iter_mut()
            .zip(rows.iter().skip(index).step_by(width))
        {
            *place = *number;
        }
    }
    columns
}
