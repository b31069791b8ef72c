<?xml version="1.0"?>
<!DOCTYPE multihwpcreport SYSTEM "/absent/report.dtd">
<multihwpcreport>
<hwpcreport mode="count">
 <executioninfo><hostname>node</hostname><pid>70</pid><thread>1</thread><command>app</command>
  <wallclock units="ticks">4000000000</wallclock>
  <cputime><usertime>1.25</usertime><systemtime>0.25</systemtime></cputime></executioninfo>
 <machineinfo><cpuinfo><clockspeed units="MHz">2000</clockspeed></cpuinfo></machineinfo>
 <hwpceventdata class="PAPI" multiplexed="no">
  <hwpcevent name="PAPI_TOT_CYC" type="preset">2000000000</hwpcevent>
  <hwpcevent name="PAPI_TOT_INS" type="preset">4500000000</hwpcevent>
  <hwpcevent name="PAPI_FP_OPS" type="preset">300000000</hwpcevent>
  <hwpcevent name="PAPI_LST_INS" type="preset">1500000000</hwpcevent>
  <hwpcevent name="PAPI_L1_DCM" type="preset">150000000</hwpcevent>
 </hwpceventdata>
</hwpcreport>
<hwpcreport mode="count">
 <executioninfo><hostname>node</hostname><pid>70</pid><thread>0</thread><command>app</command>
  <wallclock units="ticks">4000000000</wallclock>
  <cputime><usertime>1.25</usertime><systemtime>0.25</systemtime></cputime></executioninfo>
 <machineinfo><cpuinfo><clockspeed units="MHz">2000</clockspeed></cpuinfo></machineinfo>
 <hwpceventdata class="PAPI" multiplexed="no">
  <hwpcevent name="PAPI_TOT_CYC" type="preset">4000000000</hwpcevent>
  <hwpcevent name="PAPI_TOT_INS" type="preset">4500000000</hwpcevent>
  <hwpcevent name="PAPI_FP_OPS" type="preset">300000000</hwpcevent>
  <hwpcevent name="PAPI_LST_INS" type="preset">1500000000</hwpcevent>
  <hwpcevent name="PAPI_L1_DCM" type="preset">150000000</hwpcevent>
 </hwpceventdata>
</hwpcreport>
</multihwpcreport>
