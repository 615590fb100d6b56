<?xml version="1.0" encoding="UTF-8"?>
<weir version="1">
  <graph name="gather">
    <symbol name="n" type="i32"/>
    <array name="at" type="i32" shape="n"/>
    <array name="x" type="f64" shape="1024" open="true"/>
    <array name="y" type="f64" shape="n + 1"/>
    <value name="scale" type="f64"/>
    <array name="result" type="i64"/>
    <function name="printf" parameters="i8* i64" result="i32" returns="int" fixed="1">
      <takes type="char" const="true"/>
      <takes type="long long"/>
    </function>
    <constant name="format" type="i8" shape="7">37, 108, 108, 100, 34, 10, 0</constant>
    <linkage>
      <require that="n &lt;= 100"/>
      <scan array="at" begin="0" end="n" if="n &gt; 0" least="low" greatest="high"/>
      <link name="n" type="int"/>
      <link name="at" form="pointer" type="int" const="true" begin="0" end="n"/>
      <link name="x" form="pointer" type="double" const="true" begin="low" end="high + 1"/>
      <link name="y" form="pointer" type="double" restrict="true" origin="-1" begin="-1" end="n"/>
      <link name="scale" role="global" type="double"/>
      <link role="result" type="long long"/>
    </linkage>
    <loop label="i" over="i in 0:n">
      <state>
        <tasklet label="y">
          <do>y[i + 1] = y[i] + scale * x[i64(at[i])]</do>
          <do>printf(&amp;format[0], i)</do>
        </tasklet>
      </state>
    </loop>
    <state>
      <tasklet label="result">
        <do>result = n</do>
      </tasklet>
    </state>
  </graph>
</weir>
