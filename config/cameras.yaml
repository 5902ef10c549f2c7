# What the launch argument `camera` selects. Topics are relative to the node's namespace.

default:
  topics: {color: rgb/image_rect_color, depth: depth_registered/image_rect, info: rgb/camera_info}

# openni2_camera, started with depth_registration:=true.
openni2:
  topics: {color: rgb/image_raw, depth: depth/image_raw, info: rgb/camera_info}

# kinect_ros2. Colour has no stamp and no frame id, and depth is not registered.
kinect_v1:
  topics:
    {color: image_raw, depth: depth/image_raw, info: camera_info, depth_info: depth/camera_info}
  settings:
    sync: arrival
    optical_frame: kinect_rgb
    # Nominal, from launch/kinect_frames.launch of ros-drivers/rgbd_launch, which puts the colour
    # camera 25 mm to the right of the depth camera. Calibrate for better.
    depth_offset: [-0.025, 0.0, 0.0]

# kinect2_bridge, at each of its three sizes.
kinect_v2:
  topics:
    color: kinect2/qhd/image_color_rect
    depth: kinect2/qhd/image_depth_rect
    info: kinect2/qhd/camera_info
kinect_v2_hd:
  topics:
    color: kinect2/hd/image_color_rect
    depth: kinect2/hd/image_depth_rect
    info: kinect2/hd/camera_info
kinect_v2_sd:
  topics:
    color: kinect2/sd/image_color_rect
    depth: kinect2/sd/image_depth_rect
    info: kinect2/sd/camera_info

azure_kinect:
  topics: {color: rgb/image_raw, depth: depth_to_rgb/image_raw, info: rgb/camera_info}
  settings: {lens: distorted}

# realsense2_camera, started with align_depth.enable:=true.
realsense:
  topics:
    color: camera/camera/color/image_raw
    depth: camera/camera/aligned_depth_to_color/image_raw
    info: camera/camera/color/camera_info

# OrbbecSDK_ROS2, started with depth_registration:=true.
orbbec:
  topics:
    color: camera/color/image_raw
    depth: camera/depth/image_raw
    info: camera/color/camera_info
    depth_info: camera/depth/camera_info

# An rgbd_camera sensor whose <topic> is rgbd_camera, bridged to ROS.
gazebo:
  topics:
    {color: rgbd_camera/image, depth: rgbd_camera/depth_image, info: rgbd_camera/camera_info}
  settings: {use_sim_time: true}
