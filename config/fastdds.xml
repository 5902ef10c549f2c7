<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's own shared-memory segment is smaller than one image, so images get lost.
     Give this file to whatever publishes them:
     export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml
     Since Kilted, the variable is FASTDDS_DEFAULT_PROFILES_FILE. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>67108864</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
    <!-- For discovery, and for other machines. -->
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="rgbd_segmentation" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
