//! A job's output, in bounded memory.

use std::collections::VecDeque;
use std::io::{self, Read};

const HEAD_BYTES: usize = 32 << 10;
/// Larger, because test runners print their failures last.
const TAIL_BYTES: usize = 96 << 10;

#[derive(Default)]
pub(super) struct Transcript {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    total: u64,
    cut: bool,
}

impl Transcript {
    /// Reads `source` to its end, keeping nothing past `limit` bytes.
    pub(super) fn record(
        source: impl Read,
        limit: u64,
        on_over_limit: impl FnOnce(),
    ) -> io::Result<Self> {
        let mut transcript = Self::default();
        transcript.cut = copy_up_to(source, &mut transcript, limit, on_over_limit)?;
        Ok(transcript)
    }

    pub(super) fn was_cut(&self) -> bool {
        self.cut
    }

    pub(super) fn into_text(self) -> String {
        let Self { head: mut bytes, tail, total, .. } = self;
        let left_out = total - (bytes.len() + tail.len()) as u64;
        if left_out > 0 {
            bytes.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        bytes.extend(tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// Reads `source` to its end, and says whether it had more than the `limit` bytes that were kept.
pub(super) fn copy_up_to(
    mut source: impl Read,
    kept: &mut impl io::Write,
    limit: u64,
    on_over_limit: impl FnOnce(),
) -> io::Result<bool> {
    io::copy(&mut source.by_ref().take(limit), kept)?;
    let cut = io::copy(&mut source.by_ref().take(1), &mut io::sink())? > 0;
    if cut {
        on_over_limit();
        io::copy(&mut source, &mut io::sink())?;
    }
    Ok(cut)
}

impl io::Write for Transcript {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (for_head, for_tail) = bytes.split_at(bytes.len().min(HEAD_BYTES - self.head.len()));
        self.head.extend(for_head);
        self.tail.extend(for_tail);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        self.total += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_its_head_and_tail() {
        let text = format!("first{}last", "x".repeat(HEAD_BYTES + TAIL_BYTES));
        let kept = Transcript::record(text.as_bytes(), u64::MAX, || ()).unwrap().into_text();
        assert!(kept.starts_with("firstx") && kept.ends_with("xlast"));
        assert!(kept.contains("x\n[9 bytes left out]\nx"));
    }

    #[test]
    fn output_is_cut_only_past_the_limit() {
        assert!(!Transcript::record(&b"abc"[..], 3, || ()).unwrap().was_cut());
        let cut = Transcript::record(&b"abcd"[..], 3, || ()).unwrap();
        assert!(cut.was_cut());
        assert_eq!(cut.into_text(), "abc");
    }
}
