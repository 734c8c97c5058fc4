# yaml-language-server: $schema=spec.schema.json
name: taxi_tips
description: Taxi trips, to predict the tip
input:
  paths: ../examples/data/taxi/trips.csv
  partition:
    rules:
      test: pickup >= timestamp("2026-06-01T00:00:00Z")
      train: "true"
output:
  supervised_keys: [trip, tip_share]
keep:
  paid: fare > 0
  plausible: trip.miles < 100
features:
  pickup: {type: timestamp, unit: s, from: tpep_pickup_datetime, store: false}
  dropoff: {type: timestamp, unit: s, from: tpep_dropoff_datetime, store: false}
  fare: {dtype: float64, from: fare_amount, store: false}
  tip: {dtype: float64, from: tip_amount, store: false}
  distance: {dtype: float64, from: trip_distance, store: false}
  passengers: {dtype: uint8, from: passenger_count, default: 1}
  trip:
    features:
      miles: {dtype: float32, value: distance}
      minutes: {dtype: float32, value: double((dropoff - pickup).getSeconds()) / 60.0}
      hour: {dtype: uint8, value: pickup.getHours()}
  tip_share: {dtype: float32, value: tip / fare}
