use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};

use super::thrift;
use crate::limits::{MAX_DEPTH, too_deep};
use crate::stores::Pinned;
use crate::{Error, Result};

/// Most footers fit in this, and so cost one request.
const TAIL_BYTES: u64 = 128 << 10;

pub(super) async fn read(file: &Pinned) -> Result<ParquetMetaData> {
    let size = file.meta.size;
    let mut tail = file.range(size.saturating_sub(TAIL_BYTES)..size).await?;
    let length = match *tail {
        [.., a, b, c, d, b'P', b'A', b'R', b'1'] => u64::from(u32::from_le_bytes([a, b, c, d])) + 8,
        [.., b'P', b'A', b'R', b'E'] => return Err(Error::new("it is encrypted")),
        _ => return Err(Error::new("it does not end with a Parquet footer, so it is cut short or not Parquet")),
    };
    if length > size {
        return Err(Error::new("its Parquet footer is damaged"));
    }
    if length > tail.len() as u64 {
        tail = file.range(size - length..size).await?;
    }
    let footer = &tail[tail.len() - length as usize..tail.len() - 8];
    // A list takes two levels of groups.
    if thrift::schema_depth(footer).is_some_and(|depth| depth > 2 * MAX_DEPTH + 2) {
        return Err(too_deep());
    }
    if thrift::largest_count(footer) > footer.len() as u64 {
        return Err(Error::new("its Parquet footer is damaged"));
    }
    let metadata = ParquetMetaDataReader::decode_metadata(footer).or_else(|error| {
        thrift::without_extensions(footer)
            .and_then(|plain| ParquetMetaDataReader::decode_metadata(&plain).ok())
            .ok_or(error)
    })?;
    if metadata.row_groups().iter().any(|group| group.num_rows() < 0) {
        return Err(Error::new("its Parquet footer is damaged"));
    }
    without_false_dictionaries(metadata)
}

/// Some writers state "no dictionary" as a dictionary at byte 0.
fn without_false_dictionaries(metadata: ParquetMetaData) -> Result<ParquetMetaData> {
    let is_false = |chunk: &ColumnChunkMetaData| chunk.dictionary_page_offset() == Some(0);
    if !metadata.row_groups().iter().flat_map(|group| group.columns()).any(is_false) {
        return Ok(metadata);
    }
    let mut builder = metadata.into_builder();
    let mut groups = builder.take_row_groups();
    for chunk in groups.iter_mut().flat_map(|group| group.columns_mut()).filter(|chunk| is_false(chunk)) {
        *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
    }
    Ok(builder.set_row_groups(groups).build())
}
