<?xml version="1.0"?>
<!-- A four-axis arm with a gripper, for docs/robot-tutorial.md. As in many real files, the elbow's zero is outside its
     limits, and nothing drives the joints. -->
<robot name="arm">
  <material name="white"><color rgba="0.8 0.8 0.78 1"/></material>
  <material name="blue"><color rgba="0.05 0.25 0.6 1"/></material>
  <material name="black"><color rgba="0.04 0.04 0.05 1"/></material>
  <link name="world"/>
  <link name="base">
    <inertial><origin xyz="0 0 0.03"/><mass value="4"/><inertia ixx="0.011" iyy="0.011" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.1" length="0.06"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0 0.03"/><geometry><cylinder radius="0.1" length="0.06"/></geometry></collision>
  </link>
  <link name="turret">
    <inertial><origin xyz="0 0 0.07"/><mass value="2"/><inertia ixx="0.005" iyy="0.005" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.065" length="0.09"/></geometry><material name="white"/></visual>
    <collision><origin xyz="0 0 0.045"/><geometry><cylinder radius="0.065" length="0.09"/></geometry></collision>
    <visual><origin xyz="0 0 0.12" rpy="1.5708 0 0"/><geometry><cylinder radius="0.055" length="0.13"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0 0.12" rpy="1.5708 0 0"/><geometry><cylinder radius="0.055" length="0.13"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <inertial><origin xyz="0 0 0.19"/><mass value="2.2"/><inertia ixx="0.03" iyy="0.03" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.175"/><geometry><cylinder radius="0.038" length="0.26"/></geometry><material name="white"/></visual>
    <collision><origin xyz="0 0 0.175"/><geometry><cylinder radius="0.038" length="0.26"/></geometry></collision>
    <visual><origin xyz="0 0 0.35" rpy="1.5708 0 0"/><geometry><cylinder radius="0.046" length="0.11"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0 0.35" rpy="1.5708 0 0"/><geometry><cylinder radius="0.046" length="0.11"/></geometry></collision>
  </link>
  <link name="forearm">
    <inertial><origin xyz="0 0 0.16"/><mass value="1.2"/><inertia ixx="0.012" iyy="0.012" izz="0.0007" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.155"/><geometry><cylinder radius="0.03" length="0.23"/></geometry><material name="white"/></visual>
    <collision><origin xyz="0 0 0.155"/><geometry><cylinder radius="0.03" length="0.23"/></geometry></collision>
    <visual><origin xyz="0 0 0.3" rpy="1.5708 0 0"/><geometry><cylinder radius="0.035" length="0.085"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0 0.3" rpy="1.5708 0 0"/><geometry><cylinder radius="0.035" length="0.085"/></geometry></collision>
  </link>
  <link name="hand">
    <inertial><origin xyz="0 0 0.07"/><mass value="0.5"/><inertia ixx="0.0007" iyy="0.0004" izz="0.0005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.052"/><geometry><cylinder radius="0.024" length="0.045"/></geometry><material name="white"/></visual>
    <collision><origin xyz="0 0 0.052"/><geometry><cylinder radius="0.024" length="0.045"/></geometry></collision>
    <visual><origin xyz="0 0 0.085"/><geometry><box size="0.04 0.11 0.03"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0 0.085"/><geometry><box size="0.04 0.11 0.03"/></geometry></collision>
  </link>
  <link name="left_finger">
    <inertial><origin xyz="0 0 0.035"/><mass value="0.04"/><inertia ixx="1.7e-05" iyy="1.8e-05" izz="2e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.035"/><geometry><box size="0.022 0.012 0.07"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0 0.035"/><geometry><box size="0.022 0.012 0.07"/></geometry></collision>
  </link>
  <link name="right_finger">
    <inertial><origin xyz="0 0 0.035"/><mass value="0.04"/><inertia ixx="1.7e-05" iyy="1.8e-05" izz="2e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.035"/><geometry><box size="0.022 0.012 0.07"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="0 0 0.035"/><geometry><box size="0.022 0.012 0.07"/></geometry></collision>
  </link>
  <joint name="mount" type="fixed">
    <parent link="world"/><child link="base"/><origin xyz="0 0 0"/>
  </joint>
  <joint name="pan" type="revolute">
    <parent link="base"/><child link="turret"/><origin xyz="0 0 0.06"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="60" velocity="3"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.12"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="60" velocity="3"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.35"/><axis xyz="0 1 0"/>
    <limit lower="0.1" upper="2.5" effort="30" velocity="3"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="hand"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="-1.7" upper="1.7" effort="10" velocity="4"/>
  </joint>
  <joint name="grip" type="prismatic">
    <parent link="hand"/><child link="left_finger"/><origin xyz="0 0.008 0.1"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.04" effort="40" velocity="0.2"/>
  </joint>
  <joint name="grip_follower" type="prismatic">
    <parent link="hand"/><child link="right_finger"/><origin xyz="0 -0.008 0.1"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.04" effort="40" velocity="0.2"/><mimic joint="grip"/>
  </joint>
</robot>
