# Every setting of the node, at its default. Copy this file, and uncomment what you change:
#   ros2 launch rgbd_segmentation segmentation.launch.py params_file:=my.yaml
#   rgbd-segmentation bag in out --params my.yaml
# A line that is uncommented wins over what the launch argument `camera` selects.
/**:
  ros__parameters:
    # Which methods run. One of both, scene, object.
    mode: both

    # The learned methods, or the two papers'. One of default, paper.
    #preset: default

    # From whole objects (0) to single faces (1); not for `paper`. A number from 0 to 1.
    #detail: 0.5

    # Metres; nothing nearer is the object. A number from 0 to 1000.
    #min_depth: 0.0

    # Metres; nothing farther is the object. 0 is no limit. A number from 0 to 1000.
    #max_depth: 0.0

    # An image whose non-black pixels are never the object.
    #ignore_mask: ""

    # Objects outside this box of the output frame are left out. Six numbers: the least x, y
    # and z, and then the greatest.
    #workspace: []

    # Metres for each unit of depth. 0 is what the data states, or else the standard
    #depth_scale: 0.0

    # Use no depth input, and estimate depth from colour.
    #estimate_depth: false

    # A file from `train-depth`, in place of the shipped model.
    #depth_model: ""

    # Your own scene model, in place of the shipped one.
    #scene_model: ""

    # Your own object model, in place of the shipped one.
    #object_model: ""

    # Cores to use. The results are the same. A whole number from 1 to 2.
    #threads: 2

    # The ONNX Runtime provider that runs the networks, such as `cpu` or `cuda`.
    #device: cpu

    # Weight of depth in the object's likelihood under `paper`. Both at 0 is colour only. A number
    # from 0 to 20.
    #object_depth_weight: 2.0

    # Weight of depth in the background's likelihood under `paper`. A number from 0 to 20.
    #background_depth_weight: 3.0

    # Merge after the normalized cuts.
    #paper_merging: true

    # Threshold of Eq. 6: the parts' fit error over their union's. A number from 0 to 10.
    #paper_fit_ratio: 0.6

    # Td of Eq. 3, in metres. A number from 0 to 10.
    #paper_depth_gate: 0.2

    # Tc of Eq. 4, in CIELab units. A number from 0 to 200.
    #paper_color_gate: 5.5

    # Angle of Eq. 5, in degrees. A number from 0 to 180.
    #paper_normal_gate: 7.0

    # Tp: the smallest region, in pixels at 640x480. A whole number from 0 to 100000.
    #paper_min_region: 600

    # Width of the affinity between 9-D vectors. A number from 0.5 to 10.
    #paper_kernel_width: 3.0

    # How colour and depth pair. `auto` and `approximate` are `nearest`. One of auto,
    # approximate, exact, nearest, arrival.
    #sync: auto

    # Seconds that a pair's halves may be apart. A number from 0 to 10.
    #max_pair_gap: 0.02

    # A calibration file, used in place of camera_info.
    #calibration: ""

    # Whether images still have lens distortion. `auto` says so for topics named `image_raw`. One of
    # auto, rectified, distorted.
    #lens: auto

    # Your word that depth is registered to colour, whatever the frame ids.
    #aligned: false

    # The depth camera's position in the colour optical frame, in metres. Turns registration on.
    #depth_offset: [0.0, 0.0, 0.0]

    # Its rotation about that frame's x, y and z, in radians.
    #depth_rotation: [0.0, 0.0, 0.0]

    # The depth camera's calibration file, in place of its camera_info.
    #depth_calibration: ""

    # Frame id for colour images that have none.
    #optical_frame: camera_rgb_optical_frame

    # Which way the axes of the images' frame point: z forward (`optical`) or x forward (`link`).
    # One of auto, optical, link.
    #frame_axes: auto

    # The tf frame of all 3-D outputs. Empty is the images' frame.
    #target_frame: ""

    # The tf frame, with z up, in which objects are remembered. Empty finds one.
    #fixed_frame: ""

    # A chain of tf frames along the robot's arm, which is then never an object.
    #robot_frames: []

    # Metres; whatever is this near to that chain is the robot.
    #robot_radius: 0.1

    # Seconds that a frame waits for its transforms.
    #tf_timeout: 0.5

    # How colour arrives. One of raw, compressed, zstd.
    #image_transport: raw

    # How depth arrives. One of raw, compressed, compressedDepth, zstd.
    #depth_image_transport: raw

    # Of the input subscriptions. `auto` follows what the publishers offer. One of auto, reliable,
    # best_effort.
    #reliability: auto

    # Frames a second to process. 0 is all. A number from 0 to 1000.
    #max_rate: 0.0

    # When behind the camera, move the last result by optical flow where it fits.
    #carry_forward: true

    # Configure and activate at start.
    #autostart: true
