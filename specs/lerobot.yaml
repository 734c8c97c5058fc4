# yaml-language-server: $schema=spec.schema.json
name: lerobot_episodes
description: A LeRobot folder (version 3) with two cameras, as RLDS episodes for OpenVLA. It needs ffmpeg.
# OpenVLA's loader pins TFDS 4.9.3, which refuses an optional feature. Give a default instead.
input:
  paths: ../examples/data/lerobot/data
  lookups:
    episodes: {paths: ../examples/data/lerobot/meta/episodes, by: episode_index}
features:
  episode_index: int64
  frame_index: int64
  state: {dtype: float32, shape: [3], from: observation.state}
  action: {dtype: float32, shape: [2]}
  episode:
    from: episodes
    features:
      tasks: {dtype: string, sequence_rank: 1}
      top_chunk: {dtype: int64, from: videos/observation.images.top/chunk_index}
      top_file: {dtype: int64, from: videos/observation.images.top/file_index}
      top_start: {dtype: float64, from: videos/observation.images.top/from_timestamp}
      top_end: {dtype: float64, from: videos/observation.images.top/to_timestamp}
      wrist_chunk: {dtype: int64, from: videos/observation.images.wrist/chunk_index}
      wrist_file: {dtype: int64, from: videos/observation.images.wrist/file_index}
      wrist_start: {dtype: float64, from: videos/observation.images.wrist/from_timestamp}
      wrist_end: {dtype: float64, from: videos/observation.images.wrist/to_timestamp}
steps:
  - group: {by: episode_index, order_by: frame_index, once: episode}
  - features:
      top:
        type: video
        root: ../examples/data/lerobot/videos/observation.images.top
        value: '"chunk-" + string(1000 + episode.top_chunk).substring(1) + "/file-" + string(1000 + episode.top_file).substring(1) + ".mp4"'
        start: episode.top_start
        end: episode.top_end
        store_as: jpeg
      wrist:
        type: video
        root: ../examples/data/lerobot/videos/observation.images.wrist
        value: '"chunk-" + string(1000 + episode.wrist_chunk).substring(1) + "/file-" + string(1000 + episode.wrist_file).substring(1) + ".mp4"'
        start: episode.wrist_start
        end: episode.wrist_end
        store_as: jpeg
  - features:
      # This goes on to the end of the longest list. So an episode with a frame too many or too few is a bad record.
      steps:
        sequence_rank: 1
        rlds: true
        value: |
          lists.range(math.greatest(size(rows), size(top), size(wrist))).map(i, {
            "observation": {"image": top[i], "wrist_image": wrist[i], "state": rows[i].state},
            "action": rows[i].action,
            "language_instruction": episode.tasks[0],
            "is_first": i == 0,
            "is_last": i == size(rows) - 1,
            "is_terminal": i == size(rows) - 1
          })
        features:
          observation:
            features:
              image: {type: image, check: header}
              wrist_image: {type: image, check: header}
              state: {dtype: float32, shape: [3]}
          action: {dtype: float32, shape: [2]}
          language_instruction: text
          is_first: bool
          is_last: bool
          is_terminal: bool
  - drop: [rows, episode, top, wrist]
