<?xml version="1.0"?>
<robot name="rover" xmlns:lab="urn:example:lab">
  <material name="paint"><color rgba="0.8 0.1 0.1 1"/></material>
  <link name="footprint"/>
  <joint name="footprint_to_chassis" type="fixed">
    <origin xyz="0 0 0.1"/><parent link="footprint"/><child link="chassis"/>
  </joint>
  <link name="chassis">
    <inertial>
      <origin xyz="0.01 0 0.02" rpy="0.1 0.2 0.3"/><mass value="4.5"/>
      <inertia ixx="0.04" ixy="0.002" ixz="-0.001" iyy="0.06" iyz="0.003" izz="0.08"/>
    </inertial>
    <visual name="shell"><geometry><box size="0.4 0.3 0.1"/></geometry><material name="paint"/></visual>
    <collision><geometry><box size="0.4 0.3 0.1"/></geometry></collision>
    <lab:serial number="17"/>
  </link>
  <joint name="shoulder" type="revolute">
    <origin xyz="0.1 0 0.05" rpy="0.3 -0.2 0.5"/><parent link="chassis"/><child link="arm"/>
    <axis xyz="0 -2 1"/>
    <limit lower="-1.2" upper="0.7" effort="30" velocity="2.5"/>
    <dynamics damping="0.4" friction="0.05"/>
    <safety_controller k_velocity="10"/>
  </joint>
  <link name="arm">
    <inertial>
      <origin xyz="0 0 0.15"/><mass value="0.8"/>
      <inertia ixx="0.006" ixy="0" ixz="0" iyy="0.006" iyz="0" izz="0.0002"/>
    </inertial>
    <collision><origin xyz="0 0 0.15"/><geometry><cylinder radius="0.02" length="0.25"/></geometry></collision>
  </link>
  <joint name="arm_to_flange" type="fixed">
    <origin xyz="0 0 0.3" rpy="0 1.5707963 0"/><parent link="arm"/><child link="flange"/>
  </joint>
  <link name="flange"/>
  <joint name="finger" type="prismatic">
    <origin xyz="0 0.02 0"/><parent link="flange"/><child link="finger"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.03" upper="0.04" effort="20" velocity="0.2"/>
    <mimic joint="spool" multiplier="0.01" offset="0.002"/>
  </joint>
  <link name="finger">
    <inertial><mass value="0.05"/><inertia ixx="2e-5" ixy="0" ixz="0" iyy="2e-5" iyz="0" izz="1e-5"/></inertial>
    <collision><geometry><sphere radius="0.01"/></geometry></collision>
  </link>
  <joint name="spool" type="continuous">
    <origin xyz="0 -0.05 0"/><parent link="flange"/><child link="drum"/>
    <limit effort="1.5" velocity="6"/>
  </joint>
  <link name="drum">
    <inertial><mass value="0.1"/><inertia ixx="4e-5" ixy="0" ixz="0" iyy="3e-5" iyz="0" izz="3e-5"/></inertial>
  </link>
  <transmission name="shoulder_gear">
    <joint name="shoulder"><hardwareInterface>EffortJointInterface</hardwareInterface></joint>
  </transmission>
  <gazebo reference="arm"><mu1>0.9</mu1></gazebo>
  <gazebo><plugin name="winch" filename="winch.so"><jointName>shoulder</jointName></plugin></gazebo>
  <ros2_control name="drives" type="system"><joint name="shoulder"><command_interface name="position"/></joint></ros2_control>
</robot>
