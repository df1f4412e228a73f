//! Joins a command's streams to blocking readers and writers, with little in flight.

use std::io::{self, BufWriter, Read, Write};

use anyhow::{Result, anyhow, bail, ensure};
use bytes::Bytes;
use cluster::{Input, LARGEST_OUTPUT};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::task::spawn_blocking;

use crate::container::{CHUNK, Container, Exit};

const CHUNKS_IN_FLIGHT: usize = 16;

/// Runs a command whose output `consume` reads. A failure of `consume` is the command's to explain, once it has ended.
pub async fn read_from<T: Send + 'static>(
    container: &Container<'_>,
    argv: &[impl AsRef<str>],
    consume: impl FnOnce(&mut dyn Read) -> Result<T> + Send + 'static,
) -> Result<(Exit, Result<T>)> {
    let argv: Vec<_> = argv.iter().map(AsRef::as_ref).collect();
    let (sender, chunks) = channel(CHUNKS_IN_FLIGHT);
    let mut consumer = spawn_blocking(move || {
        let mut reader = Reader { chunks, current: Bytes::new() };
        let consumed = consume(&mut reader)?;
        io::copy(&mut reader, &mut io::sink())?;
        Ok(consumed)
    });
    let command = container.stream(&argv, None, async |chunk| drop(sender.send(chunk).await));
    let exit = tokio::select! {
        exit = command => exit,
        early = &mut consumer => return early?.and(Err(anyhow!("the output of {} was not read to its end", argv[0]))),
    };
    drop(sender);
    let consumed = consumer.await?;
    Ok((exit?, consumed))
}

/// Runs a command, and returns its standard output too.
pub async fn output(container: &Container<'_>, argv: &[impl AsRef<str>]) -> Result<(Exit, Vec<u8>)> {
    let keep = |printed: &mut dyn Read| {
        let mut kept = Vec::new();
        printed.take(LARGEST_OUTPUT as u64 + 1).read_to_end(&mut kept)?;
        ensure!(kept.len() <= LARGEST_OUTPUT, "the container's answer is larger than {} MB", LARGEST_OUTPUT >> 20);
        Ok(kept)
    };
    let (exit, kept) = read_from(container, argv, keep).await?;
    Ok((exit, kept?))
}

/// Runs a command whose input `produce` writes. It `needs_end` unless it can tell by itself when it has read all.
pub async fn write_to(
    container: &Container<'_>,
    argv: &[&str],
    needs_end: bool,
    produce: impl FnOnce(&mut dyn Write) -> Result<()> + Send + 'static,
) -> Result<Exit> {
    let (sender, chunks) = channel(CHUNKS_IN_FLIGHT);
    let producer = spawn_blocking(move || {
        let mut writer = BufWriter::with_capacity(CHUNK, Writer(sender));
        let produced = produce(&mut writer).and_then(|()| Ok(writer.flush()?));
        // A command that stops reading has its own story to tell.
        if writer.get_ref().0.is_closed() { Ok(()) } else { produced }
    });
    let command = container.stream(argv, Some(Input { chunks, needs_end }), async |_| ());
    Ok(tokio::try_join!(async { producer.await? }, command)?.1)
}

/// Fails, in the command's own words, unless it succeeded.
pub fn succeeded(program: &str, exit: &Exit) -> Result<()> {
    let words: String = String::from_utf8_lossy(&exit.stderr).chars().take(600).collect();
    match &exit.code {
        Ok(0) => Ok(()),
        Ok(code) => bail!("{program} in the container ended with code {code}: {words}"),
        Err(why) => bail!("the container cannot run {program}: {why}"),
    }
}

struct Reader {
    chunks: Receiver<Bytes>,
    current: Bytes,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.is_empty() {
            self.current = self.chunks.blocking_recv().unwrap_or_default();
        }
        let length = buffer.len().min(self.current.len());
        buffer[..length].copy_from_slice(&self.current.split_to(length));
        Ok(length)
    }
}

struct Writer(Sender<Bytes>);

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK)];
        self.0.blocking_send(Bytes::copy_from_slice(chunk)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
