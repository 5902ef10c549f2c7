# A Nav2 costmap layer for ~/obstacles. It follows Nav2's Jazzy source, but has not been run.
# Merge it into your Nav2 parameters, and add the layer to your own list of plugins.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [camera_layer, inflation_layer]
      camera_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        observation_sources: obstacles free_space
        obstacles:
          topic: /rgbd_segmentation/obstacles
          data_type: PointCloud2
          # Ranges and rays start here. Without it, they would start at target_frame's origin.
          sensor_frame: camera_rgb_optical_frame
          marking: true
          clearing: false
          # In the costmap's frame. Nav2's default maximum of 0 would discard every point.
          min_obstacle_height: 0.02
          max_obstacle_height: 1.5
          obstacle_max_range: 3.0
        # Only a ray to a point clears a cell, so clearing needs the floor's points too.
        free_space:
          topic: /rgbd_segmentation/cloud
          data_type: PointCloud2
          sensor_frame: camera_rgb_optical_frame
          marking: false
          clearing: true
          min_obstacle_height: -0.2
          max_obstacle_height: 1.5
          raytrace_max_range: 3.5
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
