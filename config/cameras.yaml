# What the launch argument `camera` selects. `topics` are those of the driver's own launch file, and
# begin with its `namespace`. docs/cameras.md says where else the node looks for them.

default:
  topics: {color: rgb/image_rect_color, depth: depth_registered/image_rect, info: rgb/camera_info}

# openni2_camera, with depth_registration on, as it is by default.
openni2:
  namespace: camera
  topics:
    {color: camera/rgb/image_raw, depth: camera/depth_raw/image, info: camera/rgb/camera_info}
  older_topics: {depth: camera/depth/image_raw}  # before 2.2.1

# kinect_ros2. Colour has no stamp and no frame id, and depth is not registered.
kinect_v1:
  namespace: kinect
  topics:
    color: kinect/image_raw
    depth: kinect/depth/image_raw
    info: kinect/camera_info
    depth_info: kinect/depth/camera_info
  settings:
    sync: arrival
    optical_frame: kinect_rgb
    # Nominal, from launch/kinect_frames.launch of ros-drivers/rgbd_launch, which puts the colour
    # camera 25 mm to the right of the depth camera. Calibrate for better.
    depth_offset: [-0.025, 0.0, 0.0]

# kinect2_bridge, at each of its three sizes.
kinect_v2:
  namespace: kinect2
  topics:
    color: kinect2/qhd/image_color_rect
    depth: kinect2/qhd/image_depth_rect
    info: kinect2/qhd/camera_info
kinect_v2_hd:
  namespace: kinect2
  topics:
    color: kinect2/hd/image_color_rect
    depth: kinect2/hd/image_depth_rect
    info: kinect2/hd/camera_info
kinect_v2_sd:
  namespace: kinect2
  topics:
    color: kinect2/sd/image_color_rect
    depth: kinect2/sd/image_depth_rect
    info: kinect2/sd/camera_info

azure_kinect:
  topics: {color: rgb/image_raw, depth: depth_to_rgb/image_raw, info: rgb/camera_info}
  settings: {lens: distorted}

# realsense2_camera, started with align_depth.enable:=true.
realsense:
  namespace: camera/camera
  topics:
    color: camera/camera/color/image_raw
    depth: camera/camera/aligned_depth_to_color/image_raw
    info: camera/camera/color/camera_info

# OrbbecSDK_ROS2, started with depth_registration:=true.
orbbec:
  namespace: camera
  topics:
    color: camera/color/image_raw
    depth: camera/depth/image_raw
    info: camera/color/camera_info
    depth_info: camera/depth/camera_info

# zed-ros2-wrapper.
zed:
  namespace: zed/zed_node
  topics:
    color: zed/zed_node/rgb/color/rect/image
    depth: zed/zed_node/depth/depth_registered
    info: zed/zed_node/rgb/color/rect/camera_info
  older_topics:  # before 5.1
    {color: zed/zed_node/rgb/image_rect_color, info: zed/zed_node/rgb/camera_info}

# depthai_ros_driver 2 and 3, which align depth to colour by default.
oak:
  namespace: oak
  topics: {color: oak/rgb/image_raw, depth: oak/stereo/image_raw, info: oak/rgb/camera_info}

# An rgbd_camera sensor whose <topic> is rgbd_camera, bridged to ROS.
gazebo:
  namespace: rgbd_camera
  topics:
    {color: rgbd_camera/image, depth: rgbd_camera/depth_image, info: rgbd_camera/camera_info}
  settings: {use_sim_time: true, frame_axes: link}

# webots_ros2, with a Camera and a RangeFinder of the default names, at one pose and with one field
# of view. Each has its own frame id. The namespace is the robot's name.
webots:
  topics:
    color: camera/image_color
    depth: range_finder/image
    info: camera/camera_info
    depth_info: range_finder/camera_info
  settings: {use_sim_time: true, frame_axes: link, aligned: true}

# Isaac Sim's camera helpers, with the topic names of its camera_periodic.py example.
isaac_sim:
  topics: {color: rgb, depth: depth, info: camera_info}
  settings: {use_sim_time: true}
