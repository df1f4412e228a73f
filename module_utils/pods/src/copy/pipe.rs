//! Joins a command's streams to blocking readers and writers, with little in flight.

use std::io::{self, BufWriter, Read, Write};

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use cluster::{Input, LARGEST_OUTPUT};
use futures::{StreamExt, stream};
use tokio::sync::mpsc::{Receiver, Sender, channel};
use tokio::task::spawn_blocking;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::container::{CHUNK_BYTES, Container, Exit};

const CHUNKS_IN_FLIGHT: usize = 16;
/// How much of a failed command's standard error a message quotes.
const QUOTED_CHARS: usize = 600;

/// Runs a command whose output `consume` reads on a blocking thread. An error of `consume` after the command has ended
/// is returned beside the exit, which usually explains it.
pub async fn read_from<T: Send + 'static>(
    container: &Container<'_>,
    argv: &[impl AsRef<str>],
    consume: impl FnOnce(&mut dyn Read) -> Result<T> + Send + 'static,
) -> Result<(Exit, Result<T>)> {
    let argv: Vec<_> = argv.iter().map(AsRef::as_ref).collect();
    let (sender, chunks) = channel(CHUNKS_IN_FLIGHT);
    let mut consumer = spawn_blocking(move || {
        let mut reader = blocking_reader(chunks);
        let consumed = consume(&mut reader)?;
        // The command ends only once all of its output is taken.
        io::copy(&mut reader, &mut io::sink())?;
        Ok(consumed)
    });
    let command = container.stream(&argv, None, async |chunk| {
        // This fails only once the consumer has ended, which the select below notices.
        let _ = sender.send(chunk).await;
    });
    let exit = tokio::select! {
        exit = command => exit,
        early = &mut consumer => {
            early??;
            bail!("the output of {} was not read to its end", argv[0]);
        }
    };
    // Closing the channel is the consumer's end of file.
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
        let mut writer = BufWriter::with_capacity(CHUNK_BYTES, ChannelWriter(sender));
        let produced = produce(&mut writer).and_then(|()| Ok(writer.flush()?));
        // Where the command has stopped reading, its exit says more than a broken pipe would.
        if writer.get_ref().0.is_closed() { Ok(()) } else { produced }
    });
    let command = container.stream(argv, Some(Input { chunks, needs_end }), async |_| ());
    let ((), exit) = tokio::try_join!(async { producer.await? }, command)?;
    Ok(exit)
}

/// Fails, with the command's standard error, unless it has succeeded.
pub fn ensure_success(program: &str, exit: &Exit) -> Result<()> {
    let stderr: String = String::from_utf8_lossy(&exit.stderr).chars().take(QUOTED_CHARS).collect();
    match &exit.code {
        Ok(0) => Ok(()),
        Ok(code) => bail!("{program} in the container ended with code {code}: {stderr}"),
        Err(reason) => bail!("the container cannot run {program}: {reason}"),
    }
}

/// Reads `chunks` on a blocking thread of the runtime, until their sender is dropped.
fn blocking_reader(mut chunks: Receiver<Bytes>) -> impl Read {
    let chunks = stream::poll_fn(move |context| chunks.poll_recv(context));
    SyncIoBridge::new(StreamReader::new(chunks.map(io::Result::Ok)))
}

/// Writes to a channel from a blocking thread, and waits while the channel is full.
struct ChannelWriter(Sender<Bytes>);

impl Write for ChannelWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.0.blocking_send(Bytes::copy_from_slice(chunk)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_the_closing_of_the_channel_ends_the_output() -> Result<()> {
        let (sender, chunks) = channel(1);
        let consumer = spawn_blocking(move || io::read_to_string(blocking_reader(chunks)));
        for chunk in ["one ", "", "two"] {
            sender.send(chunk.into()).await?;
        }
        drop(sender);
        assert_eq!(consumer.await??, "one two");
        Ok(())
    }

    #[test]
    fn a_cancelled_command_releases_its_consumer() -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().build()?;
        let (sender, chunks) = channel(1);
        let (report, reported) = std::sync::mpsc::channel();
        runtime.spawn_blocking(move || {
            let mut reader = blocking_reader(chunks);
            report.send(None).unwrap();
            report.send(reader.read(&mut [0]).ok()).unwrap();
        });
        reported.recv()?;
        runtime.shutdown_background();
        drop(sender);
        assert_eq!(reported.recv_timeout(std::time::Duration::from_secs(30))?, Some(0));
        Ok(())
    }
}
