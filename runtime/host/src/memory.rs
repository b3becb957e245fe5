//! Counts and limits the memory of one instance.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use wasmtime::ResourceLimiter;

/// The linear memories of all an instance's components together. Clones share one count.
#[derive(Clone)]
pub struct MemoryMeter {
    used: Arc<AtomicUsize>,
    limit: usize,
}

impl MemoryMeter {
    pub fn new(limit: usize) -> Self {
        Self {
            used: Arc::default(),
            limit,
        }
    }

    /// In bytes. Wasm memory never shrinks, so this is also the peak.
    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }
}

impl ResourceLimiter for MemoryMeter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let total = self.used().saturating_add(desired.saturating_sub(current));
        if total > self.limit {
            tracing::warn!(
                "an instance has reached its limit of {} MiB",
                self.limit >> 20
            );
            return Ok(false);
        }
        self.used.store(total, Ordering::Relaxed);
        Ok(true)
    }

    /// Whorl's tables hold its functions, whose number is fixed.
    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_on_the_sum_of_the_memories() {
        let mut meter = MemoryMeter::new(100);
        let mut grows = |current, desired| meter.memory_growing(current, desired, None).unwrap();
        assert!(grows(0, 40) && grows(0, 40));
        assert!(!grows(40, 61));
        assert!(grows(40, 60));
        assert_eq!(meter.used(), 100);
    }
}
