<?xml version="1.0"?>
<hwpcprofilereport>
 <executioninfo><pid>9</pid><thread>0</thread><command>app</command></executioninfo>
 <hwpcprofile mapper="binutils">
  <hwpcevent class="PAPI" name="PAPI_TOT_CYC"/><period>1000</period>
  <module name="/opt/app"><file name="/src/app.c"><function name="solve">
   <line lineno="12">3</line><line lineno="14">5</line>
  </function></file></module>
  <module name="/lib/libm.so"><file name="??"><function name="??">
   <line lineno="0">1</line>
  </function></file></module>
 </hwpcprofile>
</hwpcprofilereport>
