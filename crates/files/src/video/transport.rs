//! Whether an MPEG transport stream has lost packets, which ffmpeg does not tell from a join of segments.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

const PACKET_BYTES: usize = 188;
const SYNC: u8 = b'G';

/// The packets that list the programmes. Every segment has them before its first frame.
const TABLE_ID: u16 = 0;

/// The bytes before each packet, if `start` begins a transport stream. Those of M2TS hold a time.
pub(super) fn prefix_bytes(start: &[u8]) -> Option<usize> {
    let fits = |prefix: &usize| (0..3).all(|index| start.get(prefix + index * (prefix + PACKET_BYTES)) == Some(&SYNC));
    [0, 4].into_iter().find(fits)
}

/// Whether a packet is damaged, or the count of video packets skips other than where a segment starts.
pub(super) fn has_gap(content: impl Read, prefix_bytes: usize) -> bool {
    let (mut content, mut buffer) = (BufReader::new(content), vec![0; prefix_bytes + PACKET_BYTES]);
    // For each video stream: its last count, and the tables that had come by then.
    let (mut videos, mut tables) = (HashMap::new(), 0u64);
    while content.fill_buf().is_ok_and(|rest| !rest.is_empty()) {
        if content.read_exact(&mut buffer).is_err() || buffer[prefix_bytes] != SYNC {
            return true;
        }
        let packet = &buffer[prefix_bytes..];
        let (id, count) = (u16::from_be_bytes([packet[1] & 0x1f, packet[2]]), packet[3] & 0x0f);
        let (is_damaged, starts_unit) = (packet[1] & 0x80 != 0, packet[1] & 0x40 != 0);
        let (has_adaptation, has_payload) = (packet[3] & 0x20 != 0, packet[3] & 0x10 != 0);
        let payload = packet.get(if has_adaptation { 5 + usize::from(packet[4]) } else { 4 }..);
        let starts_frame = starts_unit && matches!(payload, Some([0, 0, 1, 0xe0..=0xef, ..]));
        tables += u64::from(id == TABLE_ID);
        if has_payload
            && (starts_frame || videos.contains_key(&id))
            && let Some((last_count, last_tables)) = videos.insert(id, (count, tables))
        {
            let may_start_segment = starts_frame && tables > last_tables;
            if is_damaged || (count != (last_count + 1) & 0x0f && !may_start_segment) {
                return true;
            }
        }
    }
    false
}
