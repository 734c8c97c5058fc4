# yaml-language-server: $schema=spec.schema.json
name: watch_histories
description: Each user's last ratings, joined to their movies
input:
  paths: ../examples/data/movielens/ratings.dat
  delimiter: "::"
  columns: [user, movie_id, rating, time]
  lookups:
    movie:
      paths: ../examples/data/movielens/movies.dat
      delimiter: "::"
      columns: [movie_id, title, genres]
      by: movie_id
group: {by: user, order_by: time, into: history, max_length: 5, truncate: start}
features:
  user: int64
  time: {dtype: int64, store: false}
  rating: uint8
  title: {dtype: string, from: [movie, title]}
  genres: {type: class_label, from: [movie, genres], sequence_rank: 1, separator: "|", learn: true}
