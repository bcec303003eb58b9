/**:
  ros__parameters:
    frame_id: map
