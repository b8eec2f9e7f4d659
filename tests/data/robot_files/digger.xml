<mujoco model="digger">
  <option timestep="0.001" integrator="implicitfast"/>
  <default>
    <joint damping="0.2" armature="0.01"/>
    <geom type="capsule" size="0.02" friction="0.8"/>
    <default class="ghost"><geom contype="2" conaffinity="0"/></default>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 0.1"/>
    <body name="post" pos="0 0 0.6">
      <geom name="post" type="box" size="0.05 0.05 0.05"/>
      <body name="boom" pos="0.1 0 0" euler="10 0 0">
        <joint name="slew" axis="0 0 1" range="-90 90"/>
        <joint name="lift" axis="0 1 0" pos="0.01 0 0" ref="15" range="-45 60"/>
        <geom name="boom" fromto="0 0 0 0.3 0 0"/>
        <body name="stick" pos="0.3 0 0">
          <joint name="stick" axis="0 1 0" stiffness="3" springref="20" frictionloss="0.01"/>
          <geom name="stick" fromto="0 0 0 0.2 0 0"/>
          <site name="tip" pos="0.2 0 0"/>
          <body name="bucket" pos="0.2 0 0">
            <joint name="bucket" axis="0 1 0"/>
            <geom name="bucket" class="ghost" type="ellipsoid" size="0.04 0.03 0.02" pos="0.05 0 0"/>
          </body>
        </body>
      </body>
      <body name="crank" pos="0 0.2 0">
        <joint name="crank" axis="0 1 0"/>
        <geom name="crank" fromto="0 0 0 0 0 0.1"/>
        <body name="rod" pos="0 0 0.1">
          <joint name="rod" type="ball" damping="0.01"/>
          <geom name="rod" fromto="0 0 0 0.25 0 0" size="0.01"/>
        </body>
      </body>
      <body name="rocker" pos="0.25 0.2 -0.1">
        <joint name="rocker" axis="0 1 0"/>
        <geom name="rocker" fromto="0 0 0 0 0 0.2" size="0.01"/>
      </body>
    </body>
    <body name="stone" pos="-0.5 0 0.05"><freejoint name="stone"/><geom name="stone" type="sphere" size="0.05"/></body>
  </worldbody>
  <contact><exclude body1="rod" body2="rocker"/><exclude body1="boom" body2="crank"/></contact>
  <equality>
    <connect name="pin" body1="rod" body2="rocker" anchor="0.25 0 0" solref="0.004 1"/>
    <joint name="level" joint1="bucket" joint2="stick" polycoef="0 -0.5 0 0 0" solref="0.004 1"/>
  </equality>
  <actuator>
    <position name="lift" joint="lift" kp="20" kv="1" gear="2" forcerange="-15 15"/>
    <velocity name="crank" joint="crank" kv="2"/>
    <motor name="slew" joint="slew" gear="5" ctrlrange="-2 2"/>
  </actuator>
  <sensor><jointpos name="lifted" joint="lift"/><framepos name="reach" objtype="site" objname="tip"/></sensor>
  <keyframe>
    <key name="home" qpos="0.2 -0.1 0.3 -0.15 0 1 0 0 0 0 -0.4 0.1 0.05 1 0 0 0" ctrl="-0.6 1.5 0"/>
  </keyframe>
</mujoco>
