<?xml version="1.0" encoding="UTF-8"?>
<weir version="1">
  <graph name="nothing"/>
  <graph name="placed" source="placed.weir" at="1:1">
    <size name="in_2" external="in" type="u16" source="a.weir" at="2:1"/>
    <symbol name="or_2" external="or" type="i16" source="a.weir" at="3:1"/>
    <value name="go" type="bool" source="a.weir" at="4:1"/>
    <array name="and_2" external="and" type="u64" shape="in_2" source="a.weir" at="5:1"/>
    <array name="total" type="u64"/>
    <array name="wave" type="c64"/>
    <constant name="one" type="u32" source="a.weir" at="6:1">1</constant>
    <transient name="t" type="u64" source="a.weir" at="7:1"/>
    <state label="work" source="b.weir" at="1:1">
      <tasklet label="start" source="b.weir" at="2:1">
        <do source="c.weir" at="1:1">t = u64(one)</do>
      </tasklet>
      <map label="each" over="i in 0:in_2" types="i32" vector="true" aligned="true" disjoint="true" source="b.weir" at="3:1">
        <tasklet label="raise">
          <do>and_2[i] += t</do>
        </tasklet>
      </map>
      <map label="steps" over="i in 0:in_2" machine="true">
        <state label="only">
          <tasklet label="double">
            <do>and_2[i] *= 2u64</do>
          </tasklet>
        </state>
      </map>
      <reduce label="sum" over="i in 0:in_2" source="b.weir" at="4:1">
        <tasklet label="sum.add">
          <do>total += and_2[i]</do>
        </tasklet>
      </reduce>
      <contract label="dot" over="i in 0:in_2" types="i32" unordered="true" source="b.weir" at="5:1">
        <tasklet label="dot.add">
          <do>total += and_2[i] * and_2[i]</do>
        </tasklet>
      </contract>
      <nested label="call" graph="nothing" source="b.weir" at="6:1"/>
    </state>
    <loop label="outer" over="i in 0:in_2" types="i32" machine="true" source="b.weir" at="7:1">
      <loop label="inner" over="j in 0:i">
        <scope label="once" machine="true" source="b.weir" at="8:1">
          <bind name="k" source="b.weir" at="9:1">j + or_2</bind>
          <branch label="choose" if="k &gt; 0" machine="true" source="b.weir" at="10:1">
            <continue label="next" target="outer" source="b.weir" at="11:1"/>
            <else machine="true">
              <break label="leave" source="b.weir" at="12:1"/>
            </else>
          </branch>
        </scope>
      </loop>
      <return label="stop" source="b.weir" at="13:1"/>
      <transition from="inner" to="stop" if="go" source="b.weir" at="14:1"/>
    </loop>
  </graph>
</weir>
