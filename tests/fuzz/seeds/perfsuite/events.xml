<ps_hwpc_eventlist class="PAPI" domain="all"><ps_hwpc_event name="PAPI_L1_DCM" threshold="9"/></ps_hwpc_eventlist>
