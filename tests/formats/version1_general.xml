<?xml version="1.0" encoding="UTF-8"?>
<weir version="1">
  <graph name="scatter_2">
    <symbol name="n" type="i32"/>
    <array name="at" type="i32" shape="n" open="true"/>
    <array name="A" type="f64" shape="8, 4" open="true"/>
    <array name="T" type="f64" shape="n, 0" open="true"/>
    <array name="raw" type="f64"/>
    <array name="G" type="f64" shape="4"/>
    <symbol name="has_raw" type="i32"/>
    <function name="touch" parameters="f64*" hidden="1"/>
    <linkage>
      <link name="n" type="int"/>
      <link name="at" form="pointer" type="int" const="true" begin="0" end="n"/>
      <link name="A" form="pointer" type="double" rows="4"/>
      <link name="T" form="table" type="double" const="true" const-rows="true"/>
      <link name="raw" form="pointer" type="void"/>
      <link name="G" role="global" form="array" type="double" static="true"/>
      <link name="raw" role="presence" type="int"/>
    </linkage>
    <loop label="loop" over="i in 0:n">
      <state>
        <tasklet label="touch">
          <do>A[i64(at[i]), 0] += T[i, 0] * G[1]</do>
          <do>touch(&amp;G[0])</do>
        </tasklet>
      </state>
    </loop>
  </graph>
  <graph name="scatter">
    <symbol name="n" type="i32"/>
    <array name="at" type="i32" shape="n" open="true"/>
    <array name="A" type="f64" shape="8, 4" open="true"/>
    <array name="T" type="f64" shape="n, 0" open="true"/>
    <array name="raw" type="f64"/>
    <array name="G" type="f64" shape="4"/>
    <symbol name="has_raw" type="i32"/>
    <function name="touch" parameters="f64*" hidden="1"/>
    <function name="wide" parameters="bool i8 u8 i16 u16 u32 i64 u64 u64 f32 c64 c128">
      <takes type="_Bool"/>
      <takes type="signed char"/>
      <takes type="unsigned char"/>
      <takes type="short"/>
      <takes type="unsigned short"/>
      <takes type="unsigned int"/>
      <takes type="long"/>
      <takes type="unsigned long"/>
      <takes type="unsigned long long"/>
      <takes type="float"/>
      <takes type="float _Complex"/>
      <takes type="double _Complex"/>
    </function>
    <linkage general="scatter_2">
      <scan array="at" begin="0" end="n" from="0" below="8" least="low" greatest="high"/>
      <link name="n" type="int"/>
      <link name="at" form="pointer" type="int" const="true" begin="0" end="n"/>
      <link name="A" form="pointer" type="double" rows="4" begin="0" end="32" trusted="true"/>
      <link name="T" form="table" type="double" const="true" const-rows="true"/>
      <link name="raw" form="pointer" type="void"/>
      <link name="G" role="global" form="array" type="double" static="true"/>
      <link name="raw" role="presence" type="int"/>
    </linkage>
    <loop label="loop" over="i in 0:n">
      <state>
        <tasklet label="touch">
          <do>A[i64(at[i]), 0] += T[i, 0] * G[1]</do>
          <do>touch(&amp;G[0])</do>
        </tasklet>
      </state>
    </loop>
  </graph>
</weir>
