name: hdf5_episodes
description: A robot's demonstrations in HDF5, as RLDS episodes. It needs h5py.
input: {paths: ../data/demos/*.hdf5, python: episodes.py:episodes}
features:
  demo: string
  steps:
    sequence_rank: 1
    rlds: true
    features:
      observation:
        features:
          image: image
          state: {dtype: float32, shape: [7]}
      action: {dtype: float32, shape: [7]}
      language_instruction: text
      is_first: bool
      is_last: bool
